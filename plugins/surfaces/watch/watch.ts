import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { parse, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  hideFromGit,
  InputError,
  loadSuite,
  placeRun,
  printable,
  runFiles,
  shortPath,
} from "../../../core/index.ts";
import { firstChanged, inputsOf, stampsOf } from "./inputs.ts";

const pollMs = 300;

/** Each run has a process of its own, so that it loads the user's code afresh. */
async function probe(words: string[]): Promise<number | null> {
  const child = spawn(process.execPath, [process.argv[1] ?? "", ...words], { stdio: "inherit" });
  const stop = (): void => void child.kill("SIGTERM");
  process.once("SIGTERM", stop);
  const [code] = await once(child, "exit");
  process.off("SIGTERM", stop);
  return code;
}

function withoutWatchFlags(words: string[]): string[] {
  return words.filter(
    (word, place) => !/^--watch(-path(=.*)?)?$/s.test(word) && words[place - 1] !== "--watch-path",
  );
}

function say(text: string): void {
  process.stderr.write(printable(`\n${text}\n`));
}

/** Runs a suite, and again after each change to its files, comparing each run with the one before. */
export async function watchSuite(suite: string, more: string[], makesRuns: boolean): Promise<void> {
  const given = [suite, ...more].map((path) => resolve(path));
  const absent = given.find((path) => !existsSync(path));
  if (absent) throw new InputError(`there is nothing to watch at ${shortPath(absent)}`);

  const stop = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => stop.abort());
  let inputs: string[] = [];
  let previous: string | undefined;

  while (!stop.signal.aborted) {
    // The run will say what is wrong with a suite that does not load.
    inputs = await loadSuite(suite, { scoringOnly: true }).then(inputsOf, () => inputs);
    const paths = [...given, ...inputs];
    const stamps = stampsOf(paths);

    const { folder } = placeRun(parse(suite).name);
    const words = withoutWatchFlags(process.argv.slice(2));
    const code = await probe(
      makesRuns ? words.toSpliced(words.indexOf("eval") + 1, 0, "--out", folder) : words,
    );
    if (existsSync(folder)) hideFromGit(folder);
    if (stop.signal.aborted) return;

    if (code !== null && code <= 1 && existsSync(runFiles(folder).report)) {
      if (previous) {
        say("Against the run before:");
        await probe(["compare", previous, folder]);
      }
      previous = folder;
    }

    say("Waiting for a change. Ctrl-C stops.");
    let changed: string | undefined;
    while (!changed && !stop.signal.aborted) {
      await sleep(pollMs);
      changed = firstChanged(stamps, stampsOf(paths));
    }
    if (changed) say(`${shortPath(changed)} changed.`);
    // An editor may write several files, or one in pieces.
    if (changed) await sleep(pollMs);
  }
}
