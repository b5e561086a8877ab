import { AsyncLocalStorage } from "node:async_hooks";

const given = new AsyncLocalStorage<NodeJS.ProcessEnv>();

/** The variables of whoever asked for the work under way. A daemon serves many shells, each with its own keys. */
export function environment(): NodeJS.ProcessEnv {
  return given.getStore() ?? process.env;
}

export function withEnvironment<Result>(variables: NodeJS.ProcessEnv, work: () => Result): Result {
  return given.run(variables, work);
}
