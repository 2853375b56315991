/** SeaweedFS, a real S3 server, on loopback. */
import { AwsClient } from "aws4fetch";
import { Child, until } from "./child.ts";
import type { BackEnd } from "./results/back_ends.ts";

const KEYS = { accessKeyId: "test-access-key", secretAccessKey: "test-secret-key" };
const PORT_FLAGS = ["master", "volume", "filer", "s3"].flatMap((part) => [`-${part}.port`, `-${part}.port.grpc`]);

function freePorts(count: number): number[] {
  const listeners = Array.from({ length: count }, () => Deno.listen({ hostname: "127.0.0.1", port: 0 }));
  for (const listener of listeners) listener.close();
  return listeners.map((listener) => listener.addr.port);
}

export async function startSeaweed() {
  const folder = await Deno.makeTempDir({ prefix: "heddle-s3-" });
  const credentials = [{ accessKey: KEYS.accessKeyId, secretKey: KEYS.secretAccessKey }];
  const identities = [{ name: "test", credentials, actions: ["Admin", "Read", "Write", "List"] }];
  await Deno.writeTextFile(`${folder}/keys.json`, JSON.stringify({ identities }));
  const ports = freePorts(PORT_FLAGS.length);
  const server = new Child(Deno.env.get("WEED") ?? "weed", [
    ...["server", `-dir=${folder}`, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.volumeSizeLimitMB=256"],
    ...["-volume.max=0", "-s3", `-s3.config=${folder}/keys.json`, "-s3.port.iceberg=0"],
    ...PORT_FLAGS.map((flag, at) => `${flag}=${ports[at]}`),
  ], { cwd: folder });
  const stop = () => server.kill().then(() => Deno.remove(folder, { recursive: true }));
  const endpoint = `http://127.0.0.1:${ports[PORT_FLAGS.indexOf("-s3.port")]}`;
  const client = new AwsClient({ ...KEYS, service: "s3", region: "us-east-1", retries: 0 });
  const call = async (method: string, path: string, body?: string) => {
    const response = await client.fetch(endpoint + path, { method, body });
    return { ok: response.ok, text: await response.text() };
  };
  const succeeds = (...request: Parameters<typeof call>) => call(...request).then(({ ok }) => ok, () => false);
  try {
    await until("the bucket", () => succeeds("PUT", "/heddle"));
    await until("a first object", () => succeeds("PUT", "/heddle/first", "x"));
  } catch (error) {
    await stop();
    throw new Error(`${(error as Error).message}:\n${server.stderr.slice(-3000)}`);
  }

  const env = {
    AWS_ENDPOINT_URL: endpoint,
    AWS_ACCESS_KEY_ID: KEYS.accessKeyId,
    AWS_SECRET_ACCESS_KEY: KEYS.secretAccessKey,
  };
  let made = 0;
  function make(): BackEnd {
    const prefix = `pool-${++made}`;
    async function heldBytes() {
      const { text } = await call("GET", `/heddle?list-type=2&prefix=${prefix}/`);
      return Array.from(text.matchAll(/<Size>(\d+)/g)).reduce((sum, [, size]) => sum + Number(size), 0);
    }
    return { serverArgs: ["--storage", `s3://heddle/${prefix}`], env, heldBytes };
  }
  return { make, env, [Symbol.asyncDispose]: stop };
}
