import type { Grading } from "../../core/plugin/grading.ts";
import { promptOf } from "../conversations/prompt.ts";
import { bindForCases } from "./case-backends.ts";
import { statedNote } from "./conversation.ts";
import { defer, trialParts, withTrial } from "./trial-template.ts";
import { retype, valueAt } from "./typed-options.ts";
import { viewOf } from "./view.ts";

export default {
  viewOf,
  promptOf,
  retype,
  valueAt,
  bindForCases: bindForCases as Grading["bindForCases"],
  statedNote,
  trialParts,
  defer,
  withTrial,
} satisfies Grading;
