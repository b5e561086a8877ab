import { isObject } from "../../core/json.ts";
import type { Image, MadeCall, Message, TrialView } from "../../core/plugin/model.ts";
import { fieldAt, textOf } from "../../core/suite/template.ts";
import { fairShare } from "../fair-share.ts";

export const parts = ["system", "messages", "images", "toolCalls", "data"] as const;
type Part = (typeof parts)[number];

/** Text from the trial. The tag is Probe's own word, so nothing that a model wrote stands outside a fence. */
export interface MaterialPiece {
  tag: string;
  text: string;
  /** The prompt and the output are never cut. */
  isWhole?: boolean;
}

/** What a judge is shown of a trial. */
export interface Material {
  pieces: MaterialPiece[];
  images: Image[];
  /** Sentences for the judge's instructions. */
  remarks: string[];
  isCut: boolean;
}

const maxImages = 20;
/** However many pieces there are, each keeps enough to show who did what. */
const leastCharacters = 200;

export interface Sight {
  sees: Part[];
  dataAt?: string;
  maxCharacters: number;
}

function dataOf({ data }: TrialView, { sees, dataAt }: Sight): string {
  if (dataAt === undefined) return sees.includes("data") ? textOf(data) : "";

  const text = textOf(isObject(data) ? fieldAt(data, dataAt) : undefined);
  if (!text) throw new Error(`the trial's data has nothing at ${dataAt}; check the option dataAt`);
  return text;
}

export function materialOf(trial: TrialView & { prompt: string }, sight: Sight): Material {
  const { sees, maxCharacters } = sight;
  const { output, messages } = trial;
  // A suite that tests a function may have no prompt, and then the conversation holds what was asked.
  const prompt = trial.prompt || (messages.find(({ role }) => role === "user")?.content ?? "");
  const last = messages.at(-1);
  // The last reply is shown as the output, which a transform may have changed.
  const before = last?.role === "assistant" ? [...messages.slice(0, -1), { ...last, content: "" }] : messages;
  const pictures = sees.includes("images")
    ? before.flatMap((one) => (one.role === "user" ? (one.images ?? []) : []))
    : [];
  const images = pictures.slice(0, maxImages);

  const calls = sees.includes("toolCalls") ? trial.toolCalls : [];
  const turns = sees.includes("messages")
    ? before
    : [...before.filter(({ role }) => role === "system"), { role: "user", content: prompt } as const];
  const pieces = turns.flatMap((one) => piecesOf(one, sees, prompt, images));
  const spoken = pieces.filter(({ tag }) => tag === "user" || tag === "assistant");
  const asked = spoken.find(({ isWhole }) => isWhole);
  if (asked && spoken.length === 1) asked.tag = "prompt";
  // A strategy may have reworded the prompt, which the judge must see as the suite gave it.
  if (!asked && (prompt || spoken.length === 0))
    pieces.unshift({ tag: "prompt", text: prompt, isWhole: true });

  pieces.push(...callsBeside(turns, calls ?? []));
  const data = dataOf(trial, sight);
  if (data) pieces.push({ tag: "data", text: data });
  pieces.push({ tag: "output", text: output, isWhole: true });

  const lengths = pieces.flatMap(({ text, isWhole }) => (isWhole ? [] : [text.length]));
  const share = Math.max(fairShare(lengths, maxCharacters), leastCharacters);
  const cutsText = pieces.some(({ text, isWhole }) => !isWhole && text.length > share);
  const remarks = [
    images.length > 0 && "The attached images are those that the user sent, in order, and are material too.",
    pictures.length > images.length &&
      `Only the first ${maxImages} of ${pictures.length} images are attached.`,
    data &&
      "The data is what the application returned beside its output, such as the texts that it retrieved.",
    !calls && "Which tools the assistant called is not known, so never take it that it called none.",
    cutsText && "The middle of a long text was cut where it says so. What was cut is unknown, not absent.",
  ];
  return {
    pieces: pieces.map((piece) => (piece.isWhole ? piece : { ...piece, text: cut(piece.text, share) })),
    images,
    remarks: remarks.filter((remark) => typeof remark === "string").filter(Boolean),
    isCut: cutsText || pictures.length > images.length,
  };
}

/** Reasoning is left out: a judge grades what was said and done. */
function piecesOf(message: Message, sees: Part[], prompt: string, images: Image[]): MaterialPiece[] {
  const { role, content: text } = message;
  if (role === "system") return sees.includes("system") ? [{ tag: role, text }] : [];
  if (role === "user") {
    const numbers = (message.images ?? []).map((image) => images.indexOf(image) + 1).filter(Boolean);
    const attached = numbers.length > 0 ? `\n[With image ${numbers.join(", ")}]` : "";
    return [{ tag: role, text: text + attached, isWhole: text === prompt }];
  }
  if (role === "tool") {
    const tag = message.isError ? "tool-error" : "tool-result";
    return sees.includes("toolCalls") ? [{ tag, text: `${message.name}: ${text}` }] : [];
  }

  const calls = sees.includes("toolCalls") ? (message.toolCalls ?? []) : [];
  return [
    ...(text ? [{ tag: role, text }] : []),
    ...calls.map((call) => ({ tag: "tool-call", text: `${call.name} ${call.arguments}` })),
  ];
}

/** The calls that the conversation does not show, such as a sub-agent's. */
function callsBeside(messages: Message[], calls: MadeCall[]): MaterialPiece[] {
  const shown = messages.flatMap((one) => (one.role === "assistant" ? (one.toolCalls ?? []) : []));
  return calls.flatMap(({ name, argumentsText, result, outcome }) => {
    const place = shown.findIndex((call) => call.name === name && call.arguments === argumentsText);
    if (place !== -1) {
      shown.splice(place, 1);
      return [];
    }
    const tag = outcome === "failed" ? "tool-error" : "tool-result";
    return [
      { tag: "tool-call", text: `${name} ${argumentsText}` },
      ...(result === undefined ? [] : [{ tag, text: `${name}: ${result}` }]),
    ];
  });
}

function cut(text: string, length: number): string {
  if (text.length <= length) return text;
  const half = Math.floor(length / 2);
  // No word is split: half of a secret would get past the masking, and half of a surrogate pair is not valid text.
  const head = text.slice(0, half).replace(/(?<![\w+/=.~-])[\w+/=.~-]+$|[\ud800-\udbff]$/, "");
  const tail = text.slice(-half).replace(/^[\w+/=.~-]+|^[\udc00-\udfff]/, "");
  return `${head}\n[${text.length - head.length - tail.length} characters were cut here]\n${tail}`;
}
