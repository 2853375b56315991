/** Bugs put in from outside, through what production code is handed, to show that the checkers can fail. */
export const PLANTED_BUGS = {
  "reply-before-commit": {
    store(store) {
      const write = store.write.bind(store);
      store.write = (work) =>
        new Promise((resolve, reject) => {
          write((engine) => {
            const result = work(engine);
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
  "reply-before-put": {
    storage: (storage, life) => ({
      ...storage,
      put(name, bytes) {
        if (name.endsWith("/pool")) return storage.put(name, bytes);
        life.after(1000, () => storage.put(name, bytes).catch(() => {}));
        return Promise.resolve();
      },
    }),
  },
  "tail-not-stored": {
    kv: (kv) => ({
      ...kv,
      commit: (operation) =>
        kv.commit({ ...operation, sets: operation.sets?.filter(([key]) => key[2] !== "log" || key[3] !== 1) }),
    }),
  },
  "no-agent-journal": {
    host: (host) => ({ ...host, journal: { ...host.journal, entries: () => [] } }),
  },
};
