export function temporaryFolder() {
  const path = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "heddle-agent-" }));
  return { path, [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }) };
}
