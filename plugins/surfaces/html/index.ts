import { defineFormat, definePlugin } from "../../../core/index.ts";
import { renderPage } from "./page.ts";

export type * from "./data.ts";
export { caseValues, storedTrial, trialDetail } from "./detail.ts";
export { noTrial } from "./outcomes.ts";
export { overviewOf } from "./overview.ts";
export { scalingOf } from "./scaling.ts";

export default definePlugin({ formats: { html: defineFormat({ render: renderPage }) } });
