import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { heard, RedisServer } from "../../fixtures/redis.ts";
import type { Arena } from "../harness/arena.ts";
import { runWorkload } from "../harness/contest.ts";
import { type Contestant, probe } from "../harness/contestants.ts";
import { probeBin, type Timed } from "../whole-process.ts";

export const fleetSources = ["benchmarks/workers/fleet.ts"];

interface FleetRun extends Timed {
  redisSeconds: number;
  redisMiB: number;
  folderMiB: number;
}

/** Runs the workload on a new Redis and new workers. What is timed is the coordinator's process. */
export async function onFleet(
  arena: Arena,
  { workers, trialsAtOnce, cases }: { workers: number; trialsAtOnce: number; cases: number },
  versions: Record<string, string>,
): Promise<FleetRun> {
  const redis = await RedisServer.start();
  const words = [probeBin, "worker", redis.url, "--concurrency", String(trialsAtOnce)];
  const fleet = Array.from({ length: workers }, () =>
    spawn(arena.node, words, { stdio: ["ignore", "ignore", "pipe"] }),
  );
  const exits = fleet.map((worker) => once(worker, "exit"));
  const flags = ["--executor", redis.url, "--concurrency", String(workers * trialsAtOnce)];
  const coordinator: Contestant = {
    name: "Probe",
    enter(...given) {
      const entrant = probe.enter(...given);
      return { ...entrant, words: [...entrant.words, ...flags] };
    },
  };

  try {
    await Promise.all(fleet.map(({ stderr }) => heard(stderr, /is listening/)));
    let bytes = 0;
    const timed = await runWorkload(arena, coordinator, { cases }, async (folder) => {
      const run = join(folder, "run");
      for (const name of readdirSync(run, { recursive: true, encoding: "utf8" }))
        bytes += statSync(join(run, name)).size;
    });

    const info = await redis.client().info();
    const field = (name: string): string => new RegExp(`^${name}:(\\S+)`, "m").exec(info)?.[1] ?? "";
    versions.redis = field("redis_version");
    return {
      ...timed,
      redisSeconds: Number(field("used_cpu_user")) + Number(field("used_cpu_sys")),
      redisMiB: Number(field("used_memory_peak")) / 2 ** 20,
      folderMiB: bytes / 2 ** 20,
    };
  } finally {
    for (const worker of fleet) worker.kill();
    await Promise.all(exits);
    await redis.kill();
  }
}
