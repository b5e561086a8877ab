import type { Environment } from "./environment.ts";

/** The graders that promptfoo 0.126 takes where a configuration names none. The first whose key is set decides. */

export interface DefaultGrader {
  id: string;
  /** The variable that decided, if any is set. */
  key?: string;
}

const openai = { text: "openai:chat:gpt-6-sol", embedding: "openai:embedding:text-embedding-3-large" };

type ByKeys = [keys: string[], graders: Partial<typeof openai>];

const others: ByKeys[] = [
  [["ANTHROPIC_API_KEY"], { text: "anthropic:messages:claude-sonnet-5" }],
  [
    ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    { text: "google:gemini-3.8-flash", embedding: "google:embedding:gemini-embedding-001" },
  ],
  [
    ["MISTRAL_API_KEY"],
    { text: "mistral:mistral-large-latest", embedding: "mistral:embedding:mistral-embed" },
  ],
  [["XAI_API_KEY"], { text: "xai:grok-4.3" }],
];

/** Azure counts only where its deployment is named, under both of promptfoo's variables. */
function azure(environment: Environment, place: string): ByKeys[] {
  const named = (name: string): string | undefined =>
    environment.firstSet([name]) && environment.setting(name, place);
  const chat = environment.firstSet(["AZURE_DEPLOYMENT_NAME"]) && named("AZURE_OPENAI_DEPLOYMENT_NAME");
  if (!chat) return [];

  const embedder = named("AZURE_OPENAI_EMBEDDING_DEPLOYMENT_NAME");
  const graders = { text: `azure:chat:${chat}`, embedding: embedder && `azure:embedding:${embedder}` };
  return [[["AZURE_API_KEY", "AZURE_OPENAI_API_KEY"], graders]];
}

export function defaultGrader(
  kind: keyof typeof openai,
  environment: Environment,
  place: string,
): DefaultGrader {
  if (environment.firstSet(["OPENAI_API_KEY"])) return { id: openai[kind], key: "OPENAI_API_KEY" };

  for (const [keys, graders] of [...azure(environment, place), ...others]) {
    const key = environment.firstSet(keys);
    if (key) return { id: graders[kind] || openai[kind], key };
  }
  return { id: openai[kind] };
}
