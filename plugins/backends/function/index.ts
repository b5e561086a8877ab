import type { z } from "zod";
import { InputError } from "../../../core/errors.ts";
import { type BackendDefinition, defineBackend } from "../../../core/plugin/contracts.ts";
import { OptionError } from "../../../core/plugin/options.ts";
import { definePlugin } from "../../../core/plugin/plugin.ts";
import { applicationEnv, labelWith, refuseClash } from "../../../lib/bridge/application.ts";
import { fieldsRead, stringsIn } from "../../../lib/transport/index.ts";
import {
  checkedSignature,
  functionFiles,
  requireModule,
  resultOf,
  signatureIn,
} from "../../../lib/user-code/functions.ts";
import { type InterpreterSetup, languageOf } from "../../../lib/user-code/launch.ts";
import { InterpreterPool } from "../../../lib/user-code/pool.ts";
import { answerFields } from "./answers.ts";
import { FunctionArguments } from "./arguments.ts";
import { type FunctionBackend, openBridged } from "./bridged.ts";
import { type FunctionOptions, javascriptOptions, pythonOptions } from "./options.ts";
import { exchangeOf, replyOf, withPlaces } from "./reply.ts";

function setupOf(
  language: InterpreterSetup["language"],
  options: FunctionOptions,
  directory: string,
  bridged = options.bridge && applicationEnv(options.bridge),
): InterpreterSetup {
  const { python, maxMemoryMb } = options;
  const env = { ...bridged, ...options.env };
  const module = requireModule(options.function.module, directory);
  if (languageOf(module) !== language)
    throw new InputError(
      `${options.function.module} is not a file of that language. Write use: ${languageOf(module)}`,
    );
  return { language, module, directory, python, env, maxMemoryMb };
}

/** Each entry has interpreters of its own, so that no cell is helped by what another has cached. */
function open(setup: InterpreterSetup, options: FunctionOptions, limit?: number): FunctionBackend {
  const pool = new InterpreterPool(setup, limit);
  let loaded: { filler: FunctionArguments; isAsync: boolean } | undefined;

  return {
    get remembersConversation() {
      return loaded?.filler.remembersConversation ?? false;
    },
    async generate(request, call) {
      const { signal, queued } = call;
      if (!loaded) {
        const signature = await signatureIn(pool, options.function, { signal, queued });
        loaded ??= {
          filler: new FunctionArguments(signature, options.arguments),
          isAsync: signature.isAsync,
        };
      }

      const { filler, isAsync } = loaded;
      const marks = filler.unheard(request, call.case.values);
      const conversation = filler.remembersConversation ? call.trial?.id : undefined;
      const answer = await pool.ask(
        { name: options.function.name, given: filler.fill(request, call), byName: true },
        { signal, queued, conversation, mayShare: isAsync && !conversation },
      );
      if (answer.isRepeated) marks.push("repeated");

      const reply = replyOf(
        withPlaces(resultOf(answer), options.output, answer.isTuple),
        options.output,
        request,
      );
      const asked = reply.messages ? undefined : filler.askedBy(request, call.case.values);
      return {
        ...reply,
        ...(asked && { messages: exchangeOf(request, asked, reply) }),
        ...(marks.length > 0 && { marks }),
      };
    },
    close: () => pool.close(),
  };
}

/** A suite's check gives the same options again with each case. */
const checked = new WeakMap<FunctionOptions, [FunctionArguments, isAnswer?: (name: string) => boolean]>();

function backendFor(
  language: InterpreterSetup["language"],
  schema: z.ZodType<FunctionOptions>,
): BackendDefinition<FunctionOptions> {
  return defineBackend({
    options: schema,
    cacheable: false,
    needsNoPrompt: true,
    relays: ({ bridge }) => bridge !== undefined,
    label: ({ function: { module, name }, bridge }) => labelWith(name ? `${module}:${name}` : module, bridge),
    files: (options) => functionFiles(options.function),
    reads: (options) =>
      fieldsRead(stringsIn(options.arguments)).filter((field) => !/^conversation(Id|_id)$/.test(field)),

    async check(options, { directory, values, remote, scorers }) {
      if (!values) {
        refuseClash(options);
        try {
          const setup = setupOf(language, options, directory);
          if (remote) return;
          const signature = await checkedSignature(setup, options.function, true);
          checked.set(options, [
            new FunctionArguments(signature, options.arguments),
            scorers && answerFields(scorers),
          ]);
        } catch (error) {
          throw OptionError.under(["function"], error);
        }
      }
      const [filler, isAnswer] = checked.get(options) ?? [];
      filler?.check(values);
      if (values && isAnswer) filler?.refuseAnswers(values, isAnswer);
    },

    open: (options, { directory }) =>
      options.bridge
        ? openBridged(options.bridge, (env) => open(setupOf(language, options, directory, env), options, 1))
        : open(setupOf(language, options, directory), options),
  });
}

export default definePlugin({
  backends: {
    python: backendFor("python", pythonOptions),
    javascript: backendFor("javascript", javascriptOptions),
  },
});
