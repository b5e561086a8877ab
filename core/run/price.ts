import type { Usage } from "../plugin/model.ts";
import type { BackendSettings } from "../suite/schema.ts";
import type { Amount } from "./budget.ts";

/** In dollars. Unknown without both a price and the usage. */
export function costOf(usage: Usage | undefined, price: BackendSettings["price"]): number | undefined {
  if (!usage || !price) return undefined;

  const { cachedInput: read = 0, cacheWrite: written = 0 } = usage;
  const input =
    (usage.input - read - written) * price.input +
    read * (price.cachedInput ?? price.input) +
    written * (price.cacheWrite ?? price.input);
  return (input + usage.output * price.output) / 1e6;
}

/** The reply length that is reserved for when a call sets no `maxTokens`. */
export const assumedReplyTokens = 4096;

/** No tokenizer makes more than one token of a byte. */
export function worstCase(
  bytes: number,
  maxTokens: number | undefined,
  price: BackendSettings["price"],
): Amount {
  const cacheWrite = (price?.cacheWrite ?? 0) > (price?.input ?? 0) ? bytes : 0;
  return amountOf({ input: bytes, cacheWrite, output: maxTokens ?? assumedReplyTokens }, price);
}

export function amountOf(usage: Usage, price: BackendSettings["price"]): Amount {
  return { calls: 1, tokens: usage.input + usage.output, cost: costOf(usage, price) ?? 0 };
}

export const failedCall: Amount = { calls: 1, tokens: 0, cost: 0 };
export const noCall: Amount = { calls: 0, tokens: 0, cost: 0 };
