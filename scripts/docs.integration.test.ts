import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, describe, expect, test, vi } from "vitest";
import { repository, serve } from "../fixtures/project.ts";
import { commandLines, commandsOf, inertProgram, parseCommandLine } from "./docs/command-lines.ts";
import { Walk } from "./docs/examples.ts";
import { readPage } from "./docs/page.ts";
import { Stage } from "./docs/stage.ts";
import { run } from "./docs/subprocess.ts";

vi.setConfig({ maxConcurrency: 3, testTimeout: 300_000 });

const markdownIn = (folder: string) =>
  readdirSync(join(repository, folder))
    .filter((name) => name.endsWith(".md"))
    .map((name) => readPage(join(folder, name)));
const pages = [...markdownIn("."), ...markdownIn("docs")];
const readme = pages.find(({ path }) => path === "README.md");
const manual = [readme, ...pages.filter(({ path }) => path.startsWith("docs/"))];

// The tutorial begins with an install, so package.integration.test.ts follows it.
const tutorial = pages.find(({ path }) => path === "docs/tutorial.md");
const followed = manual.filter((page) => page !== tutorial && page.blocks.length > 0);

const stage = await Stage.open();
vi.stubEnv("PROBE_HOME", join(stage.root, "home"));
afterAll(() => stage.close());

describe("the examples", () => {
  const counts = { run: 0, saved: 0, checked: 0, parsed: 0, exempt: 0 };
  afterAll(() => console.info("Fenced examples:", counts));

  test.concurrent.for(followed.map((page) => [page.path, page]))(
    "of %s work",
    async ([, page], { expect }) => {
      const treatments = await new Walk(stage.folderFor(page.path), page).follow();

      expect(treatments).toHaveLength(page.blocks.length);
      for (const treatment of treatments) counts[treatment] += 1;
    },
  );

  test("in TypeScript fit the package's types", async () => {
    const compilerOptions = {
      strict: true,
      noEmit: true,
      skipLibCheck: true,
      module: "nodenext",
      types: ["node"],
    };
    writeFileSync(
      join(stage.root, "tsconfig.json"),
      JSON.stringify({ compilerOptions, include: ["*/*.ts"] }),
    );

    expect(await run(join(stage.root, "node_modules/.bin/tsc"), [], stage.root)).toMatchObject({
      code: 0,
      stdout: "",
    });
  });

  test("in each --help are command lines that probe takes", async () => {
    const program = await inertProgram();
    const commands = await Promise.all(program.commands.map((command) => commandsOf(command.name())));
    let help = "";
    for (const command of [program, ...commands.flat()]) {
      command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    }

    const lines = commandLines(help.match(/^ {2}probe (?!help).*/gm).join("\n"));
    expect(help).toMatch(/Evals:\n +init .*\n +eval /);
    expect(lines.length).toBeGreaterThan(40);
    for (const words of lines) await parseCommandLine(words);
  });
});

test("each `probe ...` in a sentence or a table names a command, and flags that it has", async () => {
  const wrong = [];
  for (const { path, codeSpans } of manual) {
    for (const span of codeSpans) {
      const name = /^probe ([a-z][\w-]*)/.exec(span)?.[1];
      if (!name || name === "help") continue;

      const commands = await commandsOf(name);
      const known = commands.flatMap(({ options }) => options.map(({ long }) => long));
      const flags = span.match(/--(?!help)[\w-]+/g) ?? [];
      if (commands.length === 0 || flags.some((flag) => !known.includes(flag)))
        wrong.push(`${path}: ${span}`);
    }
  }
  expect(wrong).toEqual([]);
});

test("every relative link and anchor resolves", () => {
  const broken = pages.flatMap(({ path, links }) =>
    links
      .filter((link) => {
        if (URL.canParse(link)) return false;
        const [file, anchor] = link.split("#");
        const target = file ? join(dirname(path), file) : path;
        if (anchor === undefined) return !existsSync(join(repository, target));
        return !pages.find((page) => page.path === target)?.anchors.includes(anchor);
      })
      .map((link) => `${path}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test("the README's change and its verdict are the tutorial's", () => {
  const [change, command, verdict] = readme.blocks.map(({ text }) => text);
  const texts = tutorial.blocks.map(({ text }) => text);
  const [before, after] = tutorial.blocks.filter(({ file }) => file === "app.mjs").map(({ text }) => text);

  expect(texts[texts.indexOf(command) + 1]).toBe(verdict);
  for (const line of change.trimEnd().split("\n"))
    expect(line.startsWith("-") ? before : after).toContain(line.slice(1));
});

test("the README links to every page", () => {
  const linked = readme.links.map((link) => link.split("#")[0]);
  expect(manual.map(({ path }) => path).filter((path) => !linked.includes(path))).toEqual(["README.md"]);
});

describe("a page is refused for", () => {
  test.for([
    ["a command that fails", { language: "sh", text: "probe verify nowhere\ntrue" }, "exit 2"],
    [
      "a flag in a block that is not run",
      { language: "sh", text: "x=$(probe view --prot 1)", skip: "-" },
      "--prot",
    ],
    ["a lane's flag", { language: "sh", text: "./probe-dev exactness --sed 1", skip: "-" }, "'--sed'"],
    ["a scorer's option", { language: "yaml", text: "- { use: words, most: 3 }" }, "most"],
    ["output that was not printed", { language: "output", text: "better" }, "printed"],
    ["a file that nothing reads", { language: "json", text: "{}", file: "a.json" }, "nothing checks it"],
    ["an unknown kind of block", { language: "toml", text: "" }, "nothing checks a block"],
  ])("%s", async ([, block, message]) => {
    const page = { path: "wrong.md", blocks: [{ place: "wrong.md:1", line: 1, ...block }] };
    await expect(new Walk(stage.folderFor(page.path), page).follow()).rejects.toThrow(message);
  });

  test("a call to any server but the scripted one, which is never made", async () => {
    const other = await serve(() => "ok");
    const { port } = new URL(other.baseUrl);

    // The port is computed, since one that is written out would be redirected.
    await expect(
      stage.folderFor("calls.md").shell(`probe eval suite.yaml --limit 1 --backend "{ use: openai-compatible,
        baseUrl: 'http://127.0.0.1:$((${port}))', model: m, retries: 0 }" || true`),
    ).rejects.toThrow(`tried to call 127.0.0.1:${port}`);
    expect(other.requests).toEqual([]);
  });
});
