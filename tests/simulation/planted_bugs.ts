/** Bugs put in from outside, through what production code is handed, to show that the checkers can fail. */
export const PLANTED_BUGS = {
  "reply-before-commit": {
    store(store) {
      const write = store.write.bind(store);
      store.write = (work) =>
        new Promise((resolve, reject) => {
          write((core) => {
            const result = work(core);
            resolve(result);
            return result;
          }).catch(reject);
        });
    },
  },
  "no-head-check": {
    kv: (kv) => ({
      ...kv,
      commit: (operation) =>
        kv.commit({ ...operation, checks: operation.checks?.filter(([key]) => key[0] !== "head") }),
    }),
  },
  "no-agent-journal": {
    host: (host) => ({ ...host, journal: { ...host.journal, entries: () => [] } }),
  },
};
