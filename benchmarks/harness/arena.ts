import { spawn } from "node:child_process";
import { once } from "node:events";
import { delimiter, dirname, join } from "node:path";
import { build } from "esbuild";
import { inScratch, repository, type Timed, timeProcess } from "../whole-process.ts";
import { peersNode } from "./install.ts";

/** Where contestants run: one Node, one stand-in server, and for peers a network with nothing else in it. */
export interface Arena {
  node: string;
  baseUrl: string;
  isolated: boolean;
  /** The path of the bare client, ready to run. */
  bareClient: string;
  /** Runs a command with a home that lasts as long as the arena, and none of the caller's variables but PATH. */
  time(command: string[], folder?: string, env?: NodeJS.ProcessEnv): Promise<Timed>;
  /** How many requests the server has had since this was last asked. */
  takeRequests(): Promise<number>;
}

export interface ArenaOptions {
  delayMs?: number;
  /** How much text the server puts before each answer. */
  paddingMiB?: number;
  /** Use the peers' Node, in a network namespace that has only loopback. */
  isolated?: boolean;
  /** A folder of programs that come before those on the PATH. */
  programs?: string;
}

const isRoot = process.getuid?.() === 0;
const unshare = ["unshare", "--net", ...(isRoot ? [] : ["--map-root-user"])];
const nsenter = ["nsenter", "--net", ...(isRoot ? [] : ["--user", "--preserve-credentials"])];
const withLoopback = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"];

export function inArena<Result>(
  { delayMs = 0, paddingMiB = 0, isolated = false, programs }: ArenaOptions,
  work: (arena: Arena) => Promise<Result>,
): Promise<Result> {
  return inScratch(async (outdir) => {
    const node = isolated ? join(peersNode(), "bin/node") : process.execPath;
    const PATH = [dirname(node), programs ?? [], process.env.PATH].flat().join(delimiter);
    const entryPoints = ["server", "bare-client"].map((name) =>
      join(repository, `benchmarks/harness/${name}.ts`),
    );
    await build({ entryPoints, outdir, bundle: true, platform: "node", outExtension: { ".js": ".cjs" } });

    const start = [...(isolated ? [...unshare, ...withLoopback] : []), node, join(outdir, "server.cjs")];
    const server = spawn(start[0] ?? "", [...start.slice(1), String(delayMs), String(paddingMiB)], {
      stdio: ["ignore", "inherit", "inherit", "ipc"],
    });
    const ended = new AbortController();
    server.on("exit", () => ended.abort("the stand-in server has ended"));
    const heard = async <Message>(): Promise<Message> => (await once(server, "message", ended))[0];

    try {
      const { port, interfaces } = await heard<{ port: number; interfaces: string[] }>();
      if (isolated && interfaces.join() !== "lo") throw new Error("the namespace has more than loopback");
      const enter = isolated ? [...nsenter, `--target=${server.pid}`] : [];

      return await work({
        node,
        baseUrl: `http://127.0.0.1:${port}/v1`,
        isolated,
        bareClient: join(outdir, "bare-client.cjs"),
        time: (command, cwd = outdir, env = {}) =>
          timeProcess([...enter, ...command], { cwd, env: { PATH, HOME: outdir, ...env } }),
        takeRequests() {
          server.send("count");
          return heard();
        },
      });
    } finally {
      server.kill();
    }
  });
}
