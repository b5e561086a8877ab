import {
  AISDKError,
  APICallError,
  type LanguageModelV3,
  type SharedV3ProviderOptions,
  UnsupportedFunctionalityError,
} from "@ai-sdk/provider";
import { BackendError } from "../../core/errors.ts";
import type { Backend } from "../../core/plugin/contracts.ts";
import {
  bodyOfCase,
  caseBodies,
  classifyFailure,
  errorIn,
  parseJson,
  quote,
  withOutcomes,
} from "../transport/index.ts";
import { collect } from "./collect.ts";
import { callOptions } from "./prompt.ts";
import { billOf, type Generated, replyOf } from "./reply.ts";
import { heldTo, refuseIgnored } from "./settings.ts";

export type { Generated };

export interface AdapterSettings {
  stream?: boolean;
  /** Options that are sent with every call. */
  providerOptions?: SharedV3ProviderOptions;
  /** Replay the arguments of tool calls as the model wrote them, to a provider that takes text. */
  argumentsAsText?: boolean;
  /** Corrects what the provider made of an answer. */
  amend?(generated: Generated): Generated;
}

/** Makes a backend of any AI SDK language model. */
export function languageModelBackend(model: LanguageModelV3, settings: AdapterSettings = {}): Backend {
  const { stream, providerOptions, argumentsAsText = false, amend = (generated) => generated } = settings;
  const { provider } = model;

  return withOutcomes({
    async generate(request, { signal, onDelta }) {
      const options = {
        ...callOptions(request, { provider, argumentsAsText }),
        ...heldTo(request.maxTokens, providerOptions),
        abortSignal: signal,
      };

      if (request.options) caseBodies.set(signal, bodyOfCase(request));

      let generated: Generated | undefined;
      try {
        await refuseIgnored(model, options);
        generated = stream
          ? await collect((await model.doStream(options)).stream, onDelta)
          : await model.doGenerate(options);
        return replyOf(amend(generated), provider);
      } catch (error) {
        if (generated && error instanceof BackendError) throw error.costing(billOf(generated));
        throw signal.aborted ? signal.reason : backendErrorOf(error);
      }
    },
  });
}

function backendErrorOf(error: unknown): unknown {
  // The SDK wraps what our transport throws.
  for (let cause = error; cause instanceof Error; cause = cause.cause) {
    if (cause instanceof BackendError) return cause;
  }
  if (!AISDKError.isInstance(error)) return error;

  if (APICallError.isInstance(error)) {
    const { statusCode: status = 0, responseHeaders: headers, responseBody: body, isRetryable } = error;
    if (status >= 300) return classifyFailure({ status, headers, body: body || error.message });
    if (body && errorIn(parseJson(body))) return classifyFailure({ headers, body });

    const message = body ? `the reply is not what the API should send: ${quote(body)}` : error.message;
    return new BackendError(isRetryable ? "transient" : "rejected", message);
  }

  if (UnsupportedFunctionalityError.isInstance(error)) return new BackendError("unsupported", error.message);
  if (error.name === "AI_LoadAPIKeyError") return new BackendError("auth", error.message);

  const brokenReply = /InvalidResponseData|EmptyResponseBody|JSONParse/.test(error.name);
  return new BackendError(brokenReply ? "transient" : "rejected", quote(error.message));
}
