/**
 * JavaScript for QuickJS: a function that defines what model code can use, and returns the function that runs
 * around each block. `host` is its only way out, and takes and gives JSON, since a C string would end at a NUL.
 */
export const prelude: string = String.raw`(host) => {
  const { parse, stringify } = JSON;
  // A slice may cut a character in two, and servers refuse the half.
  const whole = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
  const call = (name, value) => parse(host(name, stringify(value ?? null, whole)));

  const pieces = [];
  for (let piece; (piece = call("piece")) !== null; ) pieces.push(piece);
  const context = pieces.splice(0).join("");
  const places = call("documents");
  const documents = places.map(({ id, start, end }) => ({
    id,
    get text() { return context.slice(start, end); },
  }));

  const plain = (_, value) =>
    value instanceof Set ? [...value]
    : value instanceof Map ? Object.fromEntries(value)
    : typeof value === "bigint" || value instanceof Error || value instanceof RegExp ? String(value)
    : value;
  const show = (value) => {
    if (typeof value !== "object" || value instanceof Error) return String(value);
    return value instanceof Promise ? "[a Promise: await it]" : stringify(value, plain);
  };
  const print = (...values) => {
    const text = values.map(show).join(" ") + "\n";
    call("print", { text: text.slice(0, 1e6), more: Math.max(text.length - 1e6, 0) });
  };

  const endOfLine = (start) => {
    const end = context.indexOf("\n", start);
    return end === -1 ? context.length : end;
  };
  const preview = (value = context, length = 500) => {
    const text = show(value);
    const half = Math.ceil(length / 2);
    if (text.length <= 2 * half) return text;
    return text.slice(0, half) + "\n[" + (text.length - 2 * half) + " characters]\n" + text.slice(-half);
  };
  const finderOf = (pattern) => {
    if (!(pattern instanceof RegExp)) {
      const wanted = String(pattern).toLowerCase();
      return (text) => text.toLowerCase().indexOf(wanted);
    }
    const expression = new RegExp(pattern.source, pattern.flags.replace(/[gy]/g, ""));
    return (text) => text.search(expression);
  };
  const linesWith = (patterns, limit) => {
    const [first, ...others] = patterns.map(finderOf);
    const found = { total: 0, matches: [] };
    for (let start = 0, line = 1, place = 0, end; start < context.length; start = end + 1, line++) {
      const text = context.slice(start, (end = endOfLine(start)));
      const at = first(text);
      if (at === -1 || others.some((find) => find(text) === -1) || ++found.total > limit) continue;
      while (place < places.length - 1 && places[place].end < start) place++;
      const from = text.length > 400 ? Math.max(at - 150, 0) : 0;
      found.matches.push({ id: places[place].id, line, text: text.slice(from, from + 400) });
    }
    return found;
  };

  // A model searches in the question's words, which the corpus may inflect, order otherwise or lack. This keeps the
  // rarest of them, and each further one that leaves some line. It reads the corpus once or twice for each word, so
  // each block may do it only for so many characters, lest it use up the block's time.
  let nearestRoom = 0;
  const nearest = (patterns, limit) => {
    if (patterns.some((each) => typeof each !== "string") || (nearestRoom -= context.length) < 0) return undefined;
    const stems = patterns.join(" ").split(/\s+/)
      .filter((word) => !/^(an?|and|are|by|for|in|is|of|on|the|this|to|was|were|)$/i.test(word))
      .map((word) => word.replace(/(?<=\p{L}{4})(e?s|e[dr]|ing)$/u, ""));
    const present = [...new Set(stems)].slice(0, 8)
      .map((word) => ({ word, total: linesWith([word], 0).total }))
      .filter(({ total }) => total > 0);

    let best;
    for (const { word } of present.sort((a, b) => a.total - b.total)) {
      const pattern = [...(best?.pattern ?? []), word];
      const found = linesWith(pattern, Math.min(limit, 5));
      if (found.total > 0) best = { pattern, ...found };
    }
    return best;
  };
  const search = (pattern, limit = 20) => {
    const patterns = [pattern].flat();
    if (typeof limit !== "number" || pattern === context || patterns.length === 0) throw new TypeError("write search(pattern, limit)");
    const found = linesWith(patterns, limit);
    // The getter runs only if the result is shown, so code that searches in a loop does not pay for it.
    return found.total > 0 ? found : Object.defineProperty(found, "nearest", { enumerable: true, get: () => nearest(patterns, limit) });
  };
  const slice_lines = (first, last = first) => {
    let start = 0;
    for (let line = 1; line < first && start < context.length; line++) start = endOfLine(start) + 1;
    let end = start - 1;
    for (let line = Math.max(first, 1); line <= last && end < context.length; line++) end = endOfLine(end + 1);
    return context.slice(start, Math.max(start, end));
  };
  const chunk_text = (text, length) => {
    if (typeof text !== "string" || !(length >= 2)) throw new TypeError("write chunk_text(text, length)");
    const chunks = [];
    for (let start = 0; start < text.length; start += chunks.at(-1).length) {
      let chunk = text.slice(start, start + length);
      if (start + length < text.length) {
        const splitsPair = text.codePointAt(start + chunk.length - 1) > 0xffff;
        chunk = chunk.slice(0, chunk.lastIndexOf("\n") + 1 || chunk.length - splitsPair);
      }
      chunks.push(chunk);
    }
    return chunks;
  };

  const query = (kind, items) => {
    if (!Array.isArray(items) || items.length > 1e4) throw new TypeError(kind + "_batched takes an array of up to 10,000");
    const checked = Array.from(items, (item) => {
      const { question, text } = typeof item === "string" ? { question: item } : (item ?? {});
      if (typeof question !== "string" || !question.trim()) throw new TypeError(kind + " needs a prompt, as a string");
      // In prompts.map(llm_query) the second argument is a position.
      return { question, text: text == null || typeof text === "number" ? undefined : show(text) };
    });
    const { error, replies } = call("query", { kind, items: checked });
    if (error !== undefined) throw Object.assign(new Error(error), { replies });
    return replies;
  };
  const FINAL = (answer) => {
    if (answer instanceof Promise) return answer.then(FINAL);
    if (answer === undefined || typeof answer === "function") throw new TypeError("FINAL was given " + typeof answer + ", not an answer");
    const text = show(answer);
    if (text.length > 1e6) throw new RangeError("an answer may have 1,000,000 characters at most");
    if (text.includes("[object Object]")) throw new TypeError("the answer holds [object Object]: use JSON.stringify");
    call("final", text);
  };

  // A block may shadow these names, and they are restored for the next block. The model may take the helpers' names
  // for good.
  const restored = {
    context, documents, print, FINAL, FINAL_VAR: FINAL,
    console: { log: print, info: print, warn: print, error: print, debug: print },
    llm_query: (question, text) => query("llm_query", [{ question, text }])[0],
    llm_query_batched: (prompts) => query("llm_query", prompts),
    rlm_query: (question, text) => query("rlm_query", [{ question, text }])[0],
    rlm_query_batched: (items) => query("rlm_query", items),
  };
  Object.assign(globalThis, restored, { preview, search, slice_lines, chunk_text });

  const describe = (error) =>
    error instanceof Error ? error + (/block\.js:(\d+)/.exec(error.stack)?.[0].replace("block.js:", " (line ").concat(")") ?? "")
    : "Uncaught " + show(error);

  return (block) => {
    Object.assign(globalThis, restored);
    nearestRoom = 2e6;
    (async () => {
      try {
        const value = await (await block()).value;
        if (value !== undefined && call("echo")) print(value);
        call("end");
      } catch (error) {
        call("end", describe(error).slice(0, 1000));
      }
    })();
  };
}`;
