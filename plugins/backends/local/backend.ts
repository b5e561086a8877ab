import { statSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import type { LlamaContextSequence, LlamaModel } from "node-llama-cpp";
import { InputError, messageOf } from "../../../core/errors.ts";
import type { BackendContext } from "../../../core/plugin/context.ts";
import type { Backend } from "../../../core/plugin/contracts.ts";
import { batchSize, Contexts } from "./contexts.ts";
import { generate, type LoadedModel } from "./generate.ts";
import { modelPath } from "./model-path.ts";
import { type LocalOptions, largestDefaultContext } from "./options.ts";
import { Prompter } from "./prompt.ts";
import { loadRuntime, type Runtime } from "./runtime.ts";

interface Loaded {
  model: LlamaModel;
  prompter: Prompter;
  contextsBySize: Map<number, Contexts>;
  users: number;
  unloading?: NodeJS.Timeout;
}

/**
 * A small model that nothing uses stays in memory this long, with the prompts that it has read. A search or a bisection is
 * many short runs, and loading the model again can take longer than one of them.
 */
const lingerMs = 120_000;

interface Weights {
  path: string;
  /** Changes when the file is written again, as it is between the rounds of a fine-tuning. */
  key: string;
}

/** The models in memory, by the key of their weights. */
const loadedModels = new Map<string, Loaded>();

let queue: Promise<unknown> = Promise.resolve();

/** One job at a time over all the models, since each can use every core. */
function inTurn<Result>(job: () => Promise<Result>): Promise<Result> {
  const result = queue.then(job);
  queue = result.catch(() => {});
  return result;
}

async function acquire({ llama }: Runtime, { path, key }: Weights): Promise<Loaded> {
  let loaded = loadedModels.get(key);
  if (!loaded) {
    const model = await llama.loadModel({ modelPath: path });
    try {
      loaded = { model, prompter: new Prompter(model), contextsBySize: new Map(), users: 0 };
    } catch (error) {
      await model.dispose();
      throw error;
    }
    loadedModels.set(key, loaded);
  }

  clearTimeout(loaded.unloading);
  loaded.users++;
  return loaded;
}

async function unloadIfUnused(key: string): Promise<void> {
  const loaded = loadedModels.get(key);
  if (!loaded || loaded.users > 0) return;

  loadedModels.delete(key);
  await loaded.model.dispose();
}

/** The memory that may go to saving time. A GPU's is too scarce for any. */
function spareMemory(model: LlamaModel): number {
  return model.gpuLayers > 0 ? 0 : Math.min(totalmem(), process.constrainedMemory() || Infinity) / 8;
}

async function release(key: string): Promise<void> {
  const loaded = loadedModels.get(key);
  if (!loaded || --loaded.users > 0) return;
  if (loaded.model.size > spareMemory(loaded.model)) return unloadIfUnused(key);

  loaded.unloading = setTimeout(() => inTurn(() => unloadIfUnused(key)), lingerMs).unref();
}

/** How many contexts a model may keep: up to four, and at least the one that it needs. */
function affordableContexts(model: LlamaModel, contextSize: number): number {
  const { cpuRam } = model.fileInsights.estimateContextResourceRequirements({
    contextSize,
    batchSize,
    modelGpuLayers: 0,
  });
  return Math.max(1, Math.min(4, Math.floor(spareMemory(model) / cpuRam)));
}

async function openEngine(runtime: Runtime, weights: Weights, options: LocalOptions): Promise<LoadedModel> {
  const { model, prompter, contextsBySize } = await acquire(runtime, weights);

  const contextSize = options.contextSize ?? Math.min(model.trainContextSize, largestDefaultContext);
  if (contextSize > model.trainContextSize) {
    throw new InputError(
      `contextSize is ${contextSize}, and the model was trained for ${model.trainContextSize}`,
    );
  }

  const create = async (): Promise<LlamaContextSequence> => {
    // A context never uses more threads than it was made with, so the real number is set at each step.
    runtime.llama.maxThreads = availableParallelism();
    const context = await model.createContext({
      contextSize,
      batchSize,
      // On a processor, flash attention splits its sums by thread, so results would follow the machine's load.
      flashAttention: model.gpuLayers > 0 ? "auto" : false,
    });
    return context.getSequence();
  };

  let contexts = contextsBySize.get(contextSize);
  if (!contexts) {
    contexts = new Contexts(await create(), create, affordableContexts(model, contextSize));
    contextsBySize.set(contextSize, contexts);
  }

  return { runtime, prompter, contexts, contextSize, threads: () => options.threads ?? runtime.idleCores() };
}

export function openBackend(options: LocalOptions, context: BackendContext): Promise<Backend> {
  return inTurn(async () => {
    // The runtime loads first, so that a missing package is reported before a long download.
    const runtime = await loadRuntime();
    const path = await modelPath(options, context);
    const key = `${path} ${statSync(path).mtimeMs}`;

    const engine = await openEngine(runtime, { path, key }, options).catch(async (error) => {
      await release(key);
      const [cause = messageOf(error)] = await runtime.takeErrors();
      throw new InputError(`${path} cannot be loaded: ${cause}`);
    });

    return {
      generate: (request, call) => inTurn(() => generate(engine, request, call)),
      close: () => inTurn(() => release(key)),
    };
  });
}
