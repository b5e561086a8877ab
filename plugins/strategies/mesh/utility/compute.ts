import { z } from "zod";
import { defineReader } from "../contracts.ts";

/** The expression is data to this program. A value that no sum can have is a failure, not an answer. */
const code = `function run({ expression }) {
  const value = (0, eval)(expression);
  if (typeof value === "number" && !Number.isFinite(value)) throw new RangeError("the result is " + value);
  if (Number.isInteger(value) && !Number.isSafeInteger(value))
    return "about " + value.toExponential(14) + " (rounded: only BigInt is exact at this size)";
  // The last digits of a fraction are the noise of binary arithmetic, as in 0.1 + 0.2.
  return typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(15)) : value;
}`;

export const compute = defineReader({
  intent: "compute",
  pool: "compute",
  internal: true,
  description: "The value of a JavaScript expression",
  params: z.strictObject({ expression: z.string().min(1).max(100_000) }),

  async read(params, { signal }) {
    const { runSandboxed } = await import("../design/sandbox.ts");
    const submit = (): never => {
      throw new Error("an expression has no tools");
    };
    return `${params.expression} = ${await runSandboxed({ code, params, granted: [], submit, signal })}`;
  },
});
