import { z } from "zod";
import { defineBackend } from "../../../core/plugin/contracts.ts";
import { Secret } from "../../../core/plugin/ref.ts";
import { inBody } from "../../../lib/chat-completions/case-body.ts";
import { billedTokens, thinkingTokens } from "../../../lib/chat-completions/reply-tokens.ts";
import { connectionOf, geminiBody } from "../../../lib/hosted/options.ts";
import { checkThinking } from "../../../lib/hosted/settings.ts";
import { optionalPeer } from "../../../lib/peers.ts";
import { listPrice } from "../../../lib/prices/index.ts";
import { accessVariables, type FetchSettings } from "../../../lib/transport/index.ts";
import {
  addressPart,
  bearer,
  cloudOptions,
  credentialsOf,
  firstSet,
  hasOwnKey,
  setting,
  signInOption,
  unnamedCredentials,
} from "./access.ts";

const isClaude = (model: string): boolean => model.startsWith("claude");

function originOf(location: string): string {
  if (location === "global") return "https://aiplatform.googleapis.com";
  return /^(us|eu)$/.test(location)
    ? `https://aiplatform.${location}.rep.googleapis.com`
    : `https://${location}-aiplatform.googleapis.com`;
}

const options = cloudOptions
  .extend({
    project: addressPart.optional().describe("By default GOOGLE_CLOUD_PROJECT, else that of the credentials"),
    location: addressPart.optional().describe("By default GOOGLE_CLOUD_LOCATION, else global"),
    signIn: signInOption,
    stream: z.boolean().default(true),
    body: geminiBody,
  })
  .transform((given, context) => {
    const location = given.location ?? setting("GOOGLE_CLOUD_LOCATION", "GOOGLE_VERTEX_LOCATION") ?? "global";
    const project = given.project ?? setting("GOOGLE_CLOUD_PROJECT", "GOOGLE_VERTEX_PROJECT");
    const usual = setting("GOOGLE_VERTEX_BASE_URL") ?? originOf(location);
    const { baseUrl = usual } = given;
    if (!URL.canParse(baseUrl)) context.addIssue(`${baseUrl} is not an address`);
    if (baseUrl !== usual && !given.signIn && !hasOwnKey(given))
      context.addIssue({ code: "custom", path: ["baseUrl"], message: unnamedCredentials });

    const mayUseKey = !given.signIn && !hasOwnKey(given) && !isClaude(given.model);
    const variable = mayUseKey && firstSet("GOOGLE_VERTEX_API_KEY");
    return {
      ...given,
      location,
      project,
      baseUrl,
      apiKeyEnv: variable ? new Secret(variable) : given.apiKeyEnv,
    };
  });

type Options = z.infer<typeof options>;

const peers = () =>
  optionalPeer(
    Promise.all([
      import("@ai-sdk/google-vertex"),
      import("@ai-sdk/google-vertex/anthropic"),
      import("google-auth-library"),
    ]),
    "the vertex backend",
    "@ai-sdk/google-vertex@4 google-auth-library@10",
  );

/** Google's application default credentials. */
async function signedIn(
  given: Options,
): Promise<{ project?: string; authorize?: FetchSettings["authorize"] }> {
  const [, , { GoogleAuth }] = await peers();
  const account = new GoogleAuth({
    scopes: "https://www.googleapis.com/auth/cloud-platform",
    projectId: given.project,
  });
  const remedy =
    "run gcloud auth application-default login or set GOOGLE_APPLICATION_CREDENTIALS, and give a project";
  const ask = <Found>(find: () => Promise<Found>): Promise<Found> => credentialsOf("Google", remedy, find);

  return {
    project: given.project ?? (await ask(() => account.getProjectId())),
    authorize: bearer("GOOGLE_ACCESS_TOKEN", () =>
      ask(async () => z.string().parse(await account.getAccessToken())),
    ),
  };
}

/** Gemini and Claude on Google's Vertex AI. */
export const vertex = defineBackend<Options>({
  options,
  label: ({ model }) => model,
  model: ({ model }) => ({ provider: "gcp.vertex_ai", name: model }),
  price: listPrice,
  perCase: inBody,
  limitKey: (given) => JSON.stringify([given.baseUrl, given.project, given.model, accessVariables(given)]),
  thinkingTokens,
  billedTokens,
  async check(given, { settings, remote }) {
    if (settings) checkThinking(given, settings);
    if (!remote) await peers();
  },

  async open(given) {
    const [{ createVertex }, { createVertexAnthropic }] = await peers();
    const { model, location } = given;
    const { project, authorize } = hasOwnKey(given)
      ? { ...given, authorize: undefined }
      : await signedIn(given);

    // A key of Vertex's express mode belongs to no project.
    const scope = project ? `/projects/${project}/locations/${location}` : "";
    const root = `${given.baseUrl.replace(/(\/v1\w*)?\/?$/, "")}/v1${scope}/publishers`;
    const connection = { ...connectionOf({ keyHeader: "x-goog-api-key" }, given), authorize };

    if (isClaude(model)) {
      const { open } = await import("../../../lib/hosted/messages.ts");
      const generateAuthToken = async (): Promise<string> => "unused";
      return open(
        { ...connection, baseUrl: `${root}/anthropic/models` },
        {
          keyHeader: "authorization",
          create: (settings) => createVertexAnthropic({ ...settings, generateAuthToken }),
        },
      );
    }
    const { open } = await import("../../../lib/hosted/gemini.ts");
    return open({ ...connection, baseUrl: `${root}/google` }, createVertex);
  },
});
