import { definePlugin } from "../../../core/index.ts";
import { readTable } from "./delimited.ts";

export { Columns } from "./columns.ts";
export { findHeader, headRows, namesAField, type TableRow } from "./header.ts";
export { Totals } from "./totals.ts";

export default definePlugin({
  readers: {
    csv: { read: ({ file, fields }) => readTable(file, ",", fields) },
    tsv: { read: ({ file, fields }) => readTable(file, "\t", fields) },
  },
});
