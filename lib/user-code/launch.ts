import { existsSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { environment } from "../../core/environment.ts";
import { environmentPython, isWindows, withSearchPath } from "../systems.ts";

/** All that decides what an interpreter holds. Paths are absolute, so two copies of a project never share one. */
export interface InterpreterSetup {
  language: "python" | "javascript";
  /** The file to load. Python that is written in the suite has none. */
  module?: string;
  /** The working folder. */
  directory: string;
  /** The Python to use, in place of the project's own. */
  python?: string;
  env?: Record<string, string>;
  maxMemoryMb?: number;
}

export const languageOf = (module: string): InterpreterSetup["language"] =>
  module.endsWith(".py") ? "python" : "javascript";

/** On Windows, `python3` is usually a stub that opens the app store. */
const systemPython = isWindows ? "python" : "python3";

/** The nearest virtual environment at or above a folder, within its repository. */
function projectPython(folder: string): string | undefined {
  for (const name of [".venv", "venv", "env"]) {
    const marker = statSync(join(folder, name), { throwIfNoEntry: false });
    // Anyone may leave a folder in a place such as /tmp, so another user's counts only for root, as in a container.
    const isTrusted = marker?.uid === 0 || marker?.uid === (process.getuid?.() || marker?.uid);
    if (isTrusted && existsSync(join(folder, name, environmentPython)))
      return join(folder, name, environmentPython);
  }
  return existsSync(join(folder, ".git")) || folder === dirname(folder)
    ? undefined
    : projectPython(dirname(folder));
}

export function pythonFor({ python, module, directory }: InterpreterSetup): string {
  const { PROBE_PYTHON, VIRTUAL_ENV } = environment();
  if (python) return /[/\\]/.test(python) ? resolve(directory, python) : python;
  return (
    PROBE_PYTHON ||
    (module && projectPython(dirname(module))) ||
    projectPython(directory) ||
    (VIRTUAL_ENV ? join(VIRTUAL_ENV, environmentPython) : systemPython)
  );
}

const shipped = (path: string): string =>
  createRequire(import.meta.url).resolve(`#dist/lib/user-code/${path}`);

export function commandOf(setup: InterpreterSetup): { file: string; list: string[]; env: NodeJS.ProcessEnv } {
  const env = { ...environment(), ...setup.env };
  const { module = "" } = setup;
  if (setup.language === "javascript") {
    const list = ["--trace-sigint", "--trace-exit", shipped("javascript.worker.js"), module];
    return { file: process.execPath, list, env };
  }

  const file = pythonFor(setup);
  // The environment's other programs come first too, as they do once it is activated.
  const first = existsSync(join(file, "../../pyvenv.cfg")) ? [dirname(file)] : [];
  return {
    file,
    list: ["-B", "-u", shipped("python/host.py"), module],
    // Python would print in the system's code page, and fail on a character that the page lacks.
    env: { PYTHONIOENCODING: "utf-8", ...withSearchPath(env, (folders) => [...first, ...folders]) },
  };
}
