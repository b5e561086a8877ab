import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compileProgram, planByName, solve } from "../engine/index.ts";
import {
  buildPersona,
  canonicalText,
  checkState,
  clearCredit,
  compileTurn,
  diff,
  digestOfText,
  examplePersonas,
  explain,
  fuzz,
  initState,
  lint,
  loadPersona,
  parsePersona,
  prove,
  replay,
  sealState,
  takeTurn,
} from "./index.ts";

const pace = { id: "pace", levels: ["slow", "fast"], prior: [0.75, 0.25], say: ["go slowly", "hurry"] };
const flags = ["rush", "risk"].map((id) => ({ id, kind: "flag" }));
const make = (sections = {}) =>
  buildPersona({
    probbit_persona: 1,
    identity: { name: "T", version: "1" },
    traits: [pace],
    inputs: flags,
    ...sections,
  });
const opposed = [
  { id: "hurry", when: { rush: true }, then: { pace: ["fast"] }, say: "no delay" },
  { id: "wait", when: { risk: true }, then: { pace: ["slow"] }, say: "take care" },
];

async function stances(persona, script) {
  const all = [];
  for await (const { stance } of replay(persona, script)) all.push(stance);
  return all;
}

test("a sampled stance is the one that release 0.1.0 gave, so that its strands still verify", async () => {
  const tone = { id: "tone", levels: ["cold", "plain", "warm"], prior: [0.2, 0.5, 0.3] };
  const [stance] = await stances(make({ traits: [pace, tone], engine: { op: "sample" } }), [{}]);

  expect(digestOfText(canonicalText(stance))).toBe(
    "sha256:70828721cc6f25d3c5868e00f982cc701c593e1b748901f8481f085c53461926",
  );
});

test("canonical text is what Python's json.dumps gives with sorted keys", () => {
  const value = {
    "😀": 1,
    "\uff21": [1.5e-5, 1e-4, -0, 1.2e16, 2 ** 53, 1e-100, -1e21],
    b: "é\n\u0001",
    10: null,
    9: true,
  };

  expect(canonicalText(value)).toBe(
    '{"10":null,"9":true,"b":"é\\n\\u0001","\uff21":[1.5e-05,0.0001,0,1.2e+16,9007199254740992,1e-100,-1e+21],"😀":1}',
  );
});

test("a number of six decimals is written as JavaScript writes it", () => {
  const decimals = fc.tuple(fc.integer({ min: -2.1e9, max: 2.1e9 }), fc.constantFrom(1, 10, 1e3, 1e5, 1e6));
  const property = fc.property(decimals, ([count, divisor]) => {
    const value = count / divisor;
    return Math.abs(value) < 1e-4 || canonicalText(value) === String(value);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

describe("a turn", () => {
  test("evidence multiplies the odds, and undeclared inputs are reported", async () => {
    const persona = make({
      inputs: [{ id: "load", kind: "number", effects: { pace: { fast: 4 * Math.log(9) } } }],
    });
    const [stance] = await stances(persona, [{ load: 0.25, zebra: 1, constructor: 2 }]);

    expect(stance.stance.pace).toEqual({
      level: "fast",
      p: 0.75,
      odds: { slow: 0.25, fast: 0.75 },
      released: true,
    });
    expect(stance).toMatchObject({
      ignored: ["constructor", "zebra"],
      line: "Stance: hurry.",
      why: "load 0.2 -> pace up",
    });
  });

  test("a mood carries over by its inertia, and halves in its half-life", async () => {
    const persona = make({
      moods: [{ id: "cheer", levels: ["low", "high"], inertia: 0.75, half_life_hours: 2 }],
      inputs: [{ id: "praise", kind: "flag", effects: { cheer: 4 } }],
    });
    const { state } = await takeTurn(persona, await initState(persona), { praise: true });

    expect(state.mood.cheer).toEqual([-1, 1]);
    expect((await takeTurn(persona, state, { elapsed_hours: 2 })).state.mood.cheer).toEqual([-0.375, 0.375]);
    expect((await takeTurn(persona, state, {}, { noInertia: true })).state.mood.cheer).toEqual([0, 0]);
  });

  test("history counts streaks and recent turns, up to their caps", async () => {
    const history = [
      { id: "streak", of: "risk", kind: "streak", cap: 2 },
      { id: "lately", of: "risk", kind: "recent", window: 3 },
    ];
    const all = await stances(
      make({ history }),
      [1, 1, 1, 0, 1, 0, 0, 0].map((on) => ({ risk: on === 1 })),
    );

    expect(all.map(({ inputs }) => inputs.streak)).toEqual([1, 2, 2, 0, 1, 0, 0, 0]);
    expect(all.map(({ inputs }) => inputs.lately)).toEqual([1, 2, 3, 2, 2, 1, 1, 0]);
  });

  test("habits that contradict fall back, or the weaker yields", async () => {
    const both = [{ rush: true, risk: true }];
    const [fallen] = await stances(make({ habits: opposed }), both);
    const [yielded] = await stances(make({ habits: opposed, engine: { on_conflict: "yield" } }), both);

    expect(fallen).toMatchObject({
      status: "fallback",
      line: "Stance: neutral.",
      habits: { conflict: ["hurry", "wait"] },
    });
    expect(yielded).toMatchObject({
      status: "ok",
      line: "Stance: no delay; hurry.",
      habits: { yielded: ["wait"] },
    });
  });

  test("an unsure trait is held, and keeps its earlier odds", async () => {
    const [stance] = await stances(make({ traits: [{ ...pace, vouch: 0.8, hold: "fast" }] }), [{}]);

    expect(stance).toMatchObject({
      unsure: ["pace"],
      held: ["pace"],
      line: "Stance: unsure about pace: keep it fast.",
    });
    expect(stance.stance.pace).toMatchObject({
      level: "fast",
      p: 1,
      odds_unheld: { slow: 0.75, fast: 0.25 },
    });
  });

  test("the compiled program is the one that the stance names, and the engine answers it alike", async () => {
    const other = { id: "tone", levels: ["fast", "odd", "slow"], logw: [0, 0.3, 0] };
    const couplings = [{ vars: ["pace", "tone"], table: { fast: { fast: 3 } } }];
    const persona = make({ traits: [pace, other], couplings, engine: { values: "semantic" } });
    const state = await initState(persona);
    const { stance } = await takeTurn(persona, state);
    const compiled = compileProgram(JSON.parse(compileTurn(persona, state)));

    expect(stance.engine.program).toBe(digestOfText(compileTurn(persona, state)));
    expect(planByName(compiled, (await solve(compiled)).plan).get("tone")).toBe("fast");
    expect(stance.stance.tone.level).toBe("fast");
  });

  test("a reward needs an accepted source, and learning stops at its cap", async () => {
    const learning = { from: ["rush"], traits: ["pace"], rate: 1, step_cap: 0.1, total_cap: 0.25 };
    const persona = make({ learning, reward_from: ["human"] });
    let state = await initState(persona);
    for (let turn = 0; turn < 6; turn++)
      ({ state } = await takeTurn(persona, state, { rush: true, src: "human:7" }));

    expect(state.learned.pace).toEqual([0.25, -0.25]);
    expect(checkState(persona, clearCredit(persona, state)).credit.pace).toEqual([0, 0]);
    for (const src of [undefined, "self", "env"]) {
      await expect(takeTurn(persona, state, { rush: true, src })).rejects.toThrow("needs a src of human");
    }
  });

  test.each([[{ rush: 1 }], [{ elapsed_hours: -1 }], [[]], ["rush"]])(
    "the inputs %j are refused",
    async (inputs) => {
      const persona = make();
      await expect(takeTurn(persona, await initState(persona), inputs)).rejects.toThrow(/^inputs.*expected/);
    },
  );
});

test("a state that was altered, or is another persona's, is refused", async () => {
  const persona = make({ traits: [{ ...pace, spread: 1 }] });
  const state = await initState(persona);

  expect(() => checkState(make(), state)).toThrow("another persona");
  expect(() => checkState(persona, { ...state, turn: 5 })).toThrow("altered");
  expect(() => checkState(persona, sealState({ ...state, seed: 5 }))).toThrow("not the genes of seed 5");
  expect(() => checkState(persona, sealState({ ...state, prev: { pace: "odd" } }))).toThrow(
    "state.prev.pace",
  );
});

describe("a persona file", () => {
  const head =
    'probbit_persona: 1\nidentity: {name: T, version: "1"}\ntraits:\n  - id: pace\n    levels: [slow, fast]\n';

  test("means the same as JSON, and with Windows line endings", async () => {
    const { digest, document } = await parsePersona(head);

    expect((await parsePersona(`\ufeff---\n${head}`.replaceAll("\n", "\r\n"))).digest).toBe(digest);
    expect((await parsePersona(JSON.stringify(document, null, "\t"))).digest).toBe(digest);
  });

  test.each([
    ["    sprad: 1", /^traits\[0\]\.sprad: unknown field.*line 6/],
    ["    prior: [1]", /^traits\[0\]\.prior: expected 2 entries.*line 6/],
    ["    id: again", /^traits\[0\]\.id: this key is given twice.*line 6/],
    ["    say: &words [a, b]", /anchors.*line 6/],
    ["    hold: !!str slow", /tags.*line 6/],
    ["comment: |\n  text", /block scalars.*line 6/],
    ["    say: [a,\n      b]", /end on its own line.*line 6/],
    ["\tspread: 1", /not valid YAML.*line 6/],
    ["---\nmore: 1", /second document.*line 6/],
    [
      "habits:\n  - {id: h, then: {pace: [quick]}}",
      /^habits\[0\]\.then\.pace: "quick" is not a level.*slow, fast.*line 7/,
    ],
    ["habits:\n  - {id: h, then: {pace: [fast]}}", /the fallback stance breaks it.*line 7/],
    ["habits:\n  - {id: h, then: {pace: }}", /^habits\[0\]\.then\.pace: expected a list of levels.*line 7/],
    ["drives: {goals: []}", /^drives: unsupported.*line 6/],
    ["engine:\n  trajectory: {}", /^engine\.trajectory: unsupported.*line 7/],
    [`comment: ${"[".repeat(50)}${"]".repeat(50)}`, /nests deeper/],
  ])("fault %# is refused with its place", async (tail, message) => {
    await expect(parsePersona(head + tail)).rejects.toThrow(message);
  });

  test("each example loads by name, and leaves no contradiction unresolved", async () => {
    expect([...examplePersonas().keys()]).toEqual(["reviewer", "support", "tutor"]);
    for (const name of examplePersonas().keys()) expect((await lint(await loadPersona(name))).ok).toBe(true);
  });
});

describe("analysis", () => {
  const pushed = (strength) => ({
    inputs: [{ id: "rush", kind: "flag", effects: { pace: { fast: strength } } }, flags[1]],
  });
  const staysSlow = { then: { pace: ["slow"] } };

  test("a proof turns where the push overtakes the prior, at ln 3", async () => {
    const [below, above] = [make(pushed(1.09)), make(pushed(1.1))];

    expect(prove(below, staysSlow).props[0].verdict).toBe("proved for every event sequence");
    expect(prove(above, staysSlow).props[0]).toMatchObject({
      verdict: "unknown",
      cell: { inputs: { rush: true } },
    });
    expect((await fuzz(above, staysSlow, { seeds: 0 })).props[0].counterexamples[0].script).toEqual([
      { rush: true },
    ]);
  });

  test("a habit that can yield proves nothing", () => {
    const persona = make({ habits: opposed, engine: { on_conflict: "yield" } });
    const { props } = prove(
      persona,
      opposed.map(({ when, then }) => ({ when, then })),
    );

    expect(props.map(({ verdict }) => verdict)).toEqual(["held by construction", "unknown"]);
  });

  test("fuzz finds what takes several turns to build up", async () => {
    const history = [{ id: "streak", of: "risk", kind: "streak", effects: { pace: { fast: 0.25 } } }];
    const { props } = await fuzz(make({ history }), staysSlow, { seeds: 0, scripts: 0 });

    expect(props[0].counterexamples[0].script).toEqual(Array(5).fill({ risk: true }));
  });

  test("fuzz does not pass a property that it never tested", async () => {
    const history = [{ id: "streak", of: "risk", kind: "streak" }];
    const report = await fuzz(
      make({ history }),
      { when: { streak: 4 }, ...staysSlow },
      { seeds: 0, depth: 2 },
    );

    expect(report).toMatchObject({ ok: false, props: [{ tested: 0, counterexamples: [] }] });
  });

  test("lint reports habits that can meet, and not those that cannot", async () => {
    const apart = [opposed[0], { ...opposed[1], when: { rush: false } }];

    expect((await lint(make({ habits: opposed }))).conflicts).toEqual([
      { habits: ["hurry", "wait"], when_prev: [{}], yields: null },
    ]);
    expect((await lint(make({ habits: apart }))).ok).toBe(true);
  });

  test("diff is the mean distance between odds", async () => {
    const distance = await diff({ persona: make() }, { persona: make(pushed(Math.log(9))) }, [
      {},
      { rush: true },
    ]);

    expect(distance).toMatchObject({
      tv: 0.25,
      level_disagreement: 0.5,
      most_different_turn: { turn: 1, tv: 0.5 },
    });
  });

  test("the parts of an explanation add up to each weight", async () => {
    const { variables } = await explain(await loadPersona("tutor"), [
      { loss: true },
      { praise: true, stakes: 0.4 },
    ]);

    expect(variables).toHaveLength(9);
    for (const { parts, weights } of variables) {
      const sums = weights.map((_, level) => parts.reduce((sum, part) => sum + part.weights[level], 0));
      expect(sums).toEqual(weights.map((weight) => expect.closeTo(weight, 5)));
    }
  });
});
