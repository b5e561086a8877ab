import type { SuiteInput } from "../../core/suite/schema.ts";
import { learnerConversations } from "./conversations.ts";

/**
 * Each rule is one of seven secondary metrics, which share a level of 2.5%. At the strictest step of that correction,
 * McNemar's exact test on this many conversations finds a change of 15 points over four times in five, as long as the two
 * cells differ on at most 35% of them. suite.test.ts works this out.
 */
const conversations = 240;

export default {
  name: "persona",
  description: "Does a model keep three rules of style better under a p-bit persona than under a fixed text?",
  cases: learnerConversations(conversations),
  system: "You are a tutor.",
  prompt: "{{ opening }}",
  plugins: ["./scorers.ts"],
  matrix: {
    // The cap is many times the usual reply, so that it ends only a reply that runs away.
    backend: [{ use: "local", maxTokens: 256 }],
    strategy: [{ use: "direct", turnsField: "turns" }],
    // The fixed text is the baseline, since it is what a p-bit persona has to beat.
    persona: [
      { use: "text", label: "fixed", text: { file: "fixed.txt" } },
      { use: "pbit", file: "quiz-tutor.yaml", seed: 1, scriptField: "script" },
    ],
  },
  score: ["brief", "asks", "plain", "right", "rules"],
  primary: "kept",
  metrics: { kept: { range: [0, 1] } },
} satisfies SuiteInput;
