import { z } from "zod";
import { definePlugin, defineReader } from "../../../core/index.ts";
import { inBatches } from "../file/index.ts";

const xlsx = defineReader({
  options: z.object({
    sheet: z.union([z.string(), z.number()]).transform(String).optional().describe("The sheet's name"),
  }),
  async *read({ file, fields }, { sheet }) {
    const { readSheet } = await import("./read.ts");
    yield* inBatches(readSheet(file, fields, sheet));
  },
});

export default definePlugin({ readers: { xlsx } });
