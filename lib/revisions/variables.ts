import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { environment } from "../../core/environment.ts";
import { environmentPython, withSearchPath } from "../systems.ts";
import { isVirtualEnvironment, type Roots } from "./borrowed.ts";
import { namesRepository } from "./git.ts";

/** The variables of a revision's programs. */

/**
 * An editable install sends Python to the working tree from wherever it runs. Which interpreter a command starts
 * cannot be known, so each is given this start-up module, which sends such imports to the checkout.
 */
const redirect = ({ today, past }: Roots): string => `import importlib.machinery, importlib.util, os, sys
TODAY, PAST = ${JSON.stringify(today)}, ${JSON.stringify(past)}

def moved(path):
    real = os.path.realpath(path)
    outside = (sys.prefix, sys.base_prefix, os.path.dirname(PAST))
    installed = "-packages" in real[len(TODAY):] or any(
        (real + os.sep).startswith(os.path.realpath(each) + os.sep) for each in outside if each.startswith(TODAY + os.sep))
    return PAST + real[len(TODAY):] if (real + os.sep).startswith(TODAY + os.sep) and not installed else path

class Redirect:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        others = (finder for finder in sys.meta_path if finder is not cls and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.has_location and moved(spec.origin) != spec.origin:
            if not os.path.exists(moved(spec.origin)):
                raise ModuleNotFoundError("%s is in the working tree, but not at this revision" % name, name=name)
            return importlib.util.spec_from_file_location(name, moved(spec.origin))
        return spec

sys.path[:] = [moved(path) for path in sys.path if path != os.path.dirname(__file__)]
sys.meta_path.insert(0, Redirect)
hidden = importlib.machinery.PathFinder.find_spec("sitecustomize")
if hidden:
    hidden.loader.exec_module(importlib.util.module_from_spec(hidden))
`;

/** `relocate` turns the working tree's paths into the checkout's. `scratch` is a folder for the start-up module. */
export function programVariables(
  roots: Roots,
  relocate: (text: string) => string,
  scratch: string,
): NodeJS.ProcessEnv {
  mkdirSync(scratch, { recursive: true });
  writeFileSync(join(scratch, "sitecustomize.py"), redirect(roots));

  const env: NodeJS.ProcessEnv = {};
  for (const [name, value = ""] of Object.entries(environment()))
    if (!namesRepository.test(name)) env[name] = /^(PROBE_)?HOME$/.test(name) ? value : relocate(value);
  return { ...env, PYTHONPATH: [scratch, env.PYTHONPATH].filter(Boolean).join(delimiter) };
}

/** A set-up that installed into the user's own Python would change today's side too, and outlast the run. */
export function setupVariables(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const { VIRTUAL_ENV, CONDA_PREFIX, UV_PROJECT_ENVIRONMENT, UV_SYSTEM_PYTHON, ...rest } = env;
  return {
    ...withSearchPath(rest, (folders) => folders.filter((folder) => !isVirtualEnvironment(dirname(folder)))),
    PIP_REQUIRE_VIRTUALENV: "1",
    POETRY_VIRTUALENVS_IN_PROJECT: "1",
  };
}

/** Makes a virtual environment that the set-up built the Python of the revision. */
export function activated(env: NodeJS.ProcessEnv, folder: string): NodeJS.ProcessEnv {
  const python = join(folder, environmentPython);
  return {
    ...withSearchPath(env, (folders) => [dirname(python), ...folders]),
    VIRTUAL_ENV: folder,
    PROBE_PYTHON: python,
  };
}
