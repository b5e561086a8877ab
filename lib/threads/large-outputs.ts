import { createHash, randomUUID } from "node:crypto";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { sizeOf } from "../../core/json.ts";
import { runFiles } from "../../core/record/folder.ts";
import type { Coordinator } from "../../core/run/protocol.ts";

const largeCharacters = 2 ** 20;
const pieceCharacters = 2 ** 15;

/** A value's JSON, a piece at a time, so that no long text in it is ever copied whole. */
function* jsonPieces(value: unknown): Generator<string> {
  const [marker, texts] = [randomUUID(), [] as string[]];
  const frame = JSON.stringify(value, (_, item) =>
    typeof item === "string" && item.length > pieceCharacters && texts.push(item) ? marker : item,
  );

  for (const [position, between] of frame.split(marker).entries()) {
    yield between;
    const text = texts[position] ?? "";
    // A surrogate pair that is cut in two is written as two escapes, which JSON reads back as the pair.
    for (let start = 0; start < text.length; start += pieceCharacters)
      yield JSON.stringify(text.slice(start, start + pieceCharacters)).slice(1, -1);
  }
}

/** Stores a detail as `storeDetail` would, and returns its digest. */
async function storeBlob(folder: string, detail: object): Promise<string> {
  const [hash, draft] = [createHash("sha256"), runFiles(folder).blob(`${randomUUID()}.tmp`)];
  function* hashed(): Generator<string> {
    for (const piece of jsonPieces(detail)) {
      hash.update(piece);
      yield piece;
    }
  }

  try {
    await mkdir(dirname(draft), { recursive: true });
    await writeFile(draft, hashed(), { flush: true });
    const blob = hash.digest("hex");
    await rename(draft, runFiles(folder).blob(blob));
    return blob;
  } finally {
    await rm(draft, { force: true });
  }
}

/** Has the thread write a large output's blob itself. On its way to the coordinator it would be copied six times. */
export function storingLargeOutputs(coordinator: Coordinator, folder: string): Coordinator {
  return {
    ...coordinator,
    saveOutput(job, output) {
      if (sizeOf(output) < largeCharacters) return coordinator.saveOutput(job, output);

      const { marks, latencyMs, usage, cost, ...detail } = output;
      return storeBlob(folder, detail).then(
        (blob) => coordinator.saveOutput(job, { marks, latencyMs, usage, cost, blob }),
        // The coordinator will meet the same fault, such as a full disk, and knows how to stop the run.
        () => coordinator.saveOutput(job, output),
      );
    },
  };
}
