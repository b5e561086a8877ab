import { expect, test } from "vitest";
import { Project, repository, serve } from "../../fixtures/project.ts";

test("both cells are held to the same rules, and each rule gets its own verdict", async () => {
  // A stand-in that obeys a stance line to the letter, and ignores any other system prompt.
  const server = await serve(({ messages }) => {
    const stance = /^Stance: .*/m.exec(String(messages[0].content))?.[0] ?? "";
    if (stance.includes("five words")) return "Unknown.";
    const question = stance.includes("follow-up") ? " And the next one?" : "";
    return `The answer to that one is unknown${stance.includes("exclamation") ? "." : "!"}${question}`;
  });
  const flags = ["--backend", JSON.stringify(server.backend), "--limit", "12", "--json"];
  const { stdout } = await new Project().probe("eval", `${repository}evals/persona/suite.ts`, ...flags);

  const findings = ["kept", "brief", "asks", "plain", "right"].map((name) => {
    const { cells, comparisons } = JSON.parse(stdout).metrics.find((metric) => metric.name === name);
    return [...cells.map(({ value }) => value), comparisons[0].verdict];
  });
  expect(findings).toEqual([...Array(4).fill([0, 1, "better"]), [0, 0, "undecided"]]);
});
