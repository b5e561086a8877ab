import { z } from "zod";
import { isObject } from "../../../core/json.ts";
import { defineBackend } from "../../../core/plugin/contracts.ts";
import type { Json, JsonObject } from "../../../core/plugin/model.ts";
import { Secret } from "../../../core/plugin/ref.ts";
import { Masker } from "../../../core/secrets/masker.ts";
import { inBody } from "../../../lib/chat-completions/case-body.ts";
import { billedTokens, thinkingTokens } from "../../../lib/chat-completions/reply-tokens.ts";
import { providerSettings } from "../../../lib/hosted/connection.ts";
import { checkThinking } from "../../../lib/hosted/settings.ts";
import { optionalPeer } from "../../../lib/peers.ts";
import { listPrice } from "../../../lib/prices/index.ts";
import {
  accessHeaders,
  accessVariables,
  type FetchSettings,
  withOptionalSchema,
} from "../../../lib/transport/index.ts";
import { addressPart, cloudOptions, credentialsOf, firstSet, hasOwnKey, setting } from "./access.ts";

const options = cloudOptions
  .extend({
    region: addressPart.optional().describe("By default AWS_REGION, else AWS_DEFAULT_REGION"),
    profile: z.string().min(1).optional().describe("A profile of the AWS configuration"),
  })
  .refine(({ body: { inferenceConfig } }) => !(isObject(inferenceConfig) && "maxTokens" in inferenceConfig), {
    path: ["body", "inferenceConfig", "maxTokens"],
    message: "not allowed: use the setting maxTokens",
  })
  .transform((given, context) => {
    const region = given.region ?? setting("AWS_REGION", "AWS_DEFAULT_REGION") ?? "";
    if (!region)
      context.addIssue({ code: "custom", path: ["region"], message: "give it, or set AWS_REGION" });

    const usual =
      setting("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_ENDPOINT_URL") ??
      `https://bedrock-runtime.${region}.amazonaws.com`;
    const { baseUrl = usual } = given;
    if (!URL.canParse(baseUrl)) context.addIssue(`${baseUrl} is not an address`);

    // A bearer key goes only to the usual address. A signature is of no use at any but the one that it was made for.
    const variable =
      baseUrl === usual && !given.profile && !hasOwnKey(given) && firstSet("AWS_BEARER_TOKEN_BEDROCK");
    return { ...given, region, baseUrl, apiKeyEnv: variable ? new Secret(variable) : given.apiKeyEnv };
  });

type Options = z.infer<typeof options>;

const peers = () =>
  optionalPeer(
    Promise.all([
      import("@ai-sdk/amazon-bedrock"),
      import("@aws-sdk/credential-provider-node"),
      import("aws4fetch"),
    ]),
    "the bedrock backend",
    "@ai-sdk/amazon-bedrock@4 @aws-sdk/credential-provider-node@3 aws4fetch@1",
  );

/** The provider would sign the request that it wrote, and `body` changes that afterwards. */
async function signer({ region, profile }: Options): Promise<FetchSettings["authorize"]> {
  const [, { defaultProvider }, { AwsV4Signer }] = await peers();
  const chain = defaultProvider({ profile, clientConfig: { region } });
  const remedy =
    "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or AWS_BEARER_TOKEN_BEDROCK, or run aws sso login";

  return async ({ url, body }) => {
    const credentials = await credentialsOf("AWS", remedy, chain);
    Masker.add("AWS_ACCESS_KEY_ID", credentials.accessKeyId);
    Masker.add("AWS_SECRET_ACCESS_KEY", credentials.secretAccessKey);
    Masker.add("AWS_SESSION_TOKEN", credentials.sessionToken ?? "");

    const request = { ...credentials, region, service: "bedrock", method: "POST", url, body };
    return Object.fromEntries((await new AwsV4Signer(request).sign()).headers);
  };
}

/** What goes to the model in its maker's own words, such as Claude's `thinking`. */
function modelFields({ model, baseUrl, body }: Options): {
  model: string;
  baseUrl: string;
  body: JsonObject;
} {
  const { additionalModelRequestFields: fields } = body;
  return { model, baseUrl, body: isObject(fields) ? fields : {} };
}

/** The provider takes a reply that filled the model's context for a whole one. */
function mend(payload: Json): Json {
  const isCut = isObject(payload) && payload.stopReason === "model_context_window_exceeded";
  return isCut ? { ...payload, stopReason: "max_tokens" } : payload;
}

/** Amazon Bedrock's Converse API. */
export const bedrock = defineBackend<Options>({
  options,
  label: ({ model }) => model,
  model: ({ model }) => ({ provider: "aws.bedrock", name: model }),
  price: listPrice,
  perCase: inBody,
  limitKey: (given) => JSON.stringify([given.baseUrl, given.model, given.profile, accessVariables(given)]),
  thinkingTokens: (given) => thinkingTokens(modelFields(given)),
  billedTokens: (given, maxTokens) => billedTokens(modelFields(given), maxTokens),
  async check(given, { settings, remote }) {
    if (settings) checkThinking(modelFields(given), settings);
    if (!remote) await peers();
  },

  async open(given) {
    const [{ createAmazonBedrock }] = await peers();
    const { languageModelBackend } = await import("../../../lib/ai-sdk/index.ts");
    const authorize = hasOwnKey(given) ? undefined : await signer(given);

    const connection = { ...given, headers: accessHeaders(given), stream: false, authorize };
    const settings = providerSettings(connection, { keyHeader: "authorization", mend });
    const model = createAmazonBedrock({ ...settings, region: given.region })(given.model);
    return withOptionalSchema(languageModelBackend(model));
  },
});
