import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { numberedSuite, Project, repository } from "../fixtures/project.ts";
import { Walk } from "./docs/examples.ts";
import { readPage } from "./docs/page.ts";
import { Folder } from "./docs/stage.ts";

const manifest = JSON.parse(readFileSync(join(repository, "package.json"), "utf8"));

const settings = {
  GIT_AUTHOR_NAME: "test",
  GIT_AUTHOR_EMAIL: "test@example.com",
  GIT_COMMITTER_NAME: "test",
  GIT_COMMITTER_EMAIL: "test@example.com",
  NODE_EXTRA_CA_CERTS: process.env.NPM_CA_CERTS,
  npm_config_audit: "false",
  npm_config_prefer_offline: "true",
  npm_config_update_notifier: "false",
};

/** Follows the tutorial in an empty folder, and gives that folder. */
async function followTutorial(scratch: Project, source: string): Promise<Folder> {
  const page = readPage("docs/tutorial.md");
  const blocks = page.blocks.map((block) => ({
    ...block,
    text: block.text.replace(" SOURCE", ` ${source}`),
  }));
  const folder = new Folder(scratch.path("app"), { ...scratch.env, ...settings });

  expect(await new Walk(folder, { ...page, blocks }).follow()).not.toContain("exempt");
  const committed = (await folder.shell("git ls-files")).stdout.trim().split("\n");
  expect(committed).toEqual([
    ".github/workflows/evals.yml",
    ".gitignore",
    "app.mjs",
    "evals/cases.csv",
    "evals/suite.yaml",
    "package-lock.json",
    "package.json",
  ]);
  return folder;
}

const loadChunks = `import { readdirSync } from "node:fs";
  const folder = "./node_modules/probe-harness/dist/chunks/";
  for (const name of readdirSync(folder)) {
    await import(folder + name).catch(({ message }) => {
      console.log(/Cannot find package '(.*?)'/.exec(message)?.[1] ?? name + ": " + message);
    });
  }`;

const entries = `import { evaluate } from "probe-harness";
  import { createFetch } from "probe-harness/backends";
  import { buildPersona } from "probe-harness/pbit";
  import { runSuite } from "probe-harness/vitest";
  console.log(typeof evaluate, typeof createFetch, typeof buildPersona, typeof runSuite);`;

const denied = `import { classifyFailure } from "probe-harness/backends";
  export default { backends: { denied: { open: () => ({ generate() { throw classifyFailure({ status: 401 }); } }) } } };`;

test("the packed package passes the tutorial, is whole, and runs a .ts plugin from another folder", async () => {
  const scratch = new Project();
  const packed = await scratch.spawn("npm", ["pack", repository, "--ignore-scripts"]).exit;
  expect(packed).toMatchObject({ code: 0 });
  const tarball = readdirSync(scratch.root).find((name) => name.endsWith(".tgz"));
  const host = await followTutorial(scratch, scratch.path(tarball));
  expect(existsSync(host.path("node_modules/node-llama-cpp"))).toBe(false);
  expect(existsSync(host.path("node_modules/probe-harness/dist/bom.cdx.json"))).toBe(true);

  // No node_modules is in reach of this folder, as under a global install.
  const score = [
    { use: "brief", maxWords: 1 },
    { use: "not", scorer: { use: "math", value: "9" } },
  ];
  const user = new Project({
    "suite.yaml": numberedSuite(3, "shout", { score, plugins: ["./mine.ts"] }),
    "local.yaml": numberedSuite(1, "local"),
    "denied.ts": denied,
    "denied.yaml": numberedSuite(1, "denied", { plugins: ["./denied.ts"] }),
  });
  cpSync(join(repository, "fixtures/plugins/sample.ts"), user.path("mine.ts"));
  const probe = (...words) => user.spawn(host.path("node_modules/.bin/probe"), words).exit;

  // This run needs the page's assets, and packages that only some commands load.
  const { stdout } = await probe("eval", "suite.yaml", "--json", "--out", "run", "--trace-file", "traces");
  expect(JSON.parse(stdout).cells[0].passed).toBe(3);
  expect(user.read("run/report.html")).toContain("includes Preact");
  expect(user.read("traces")).toContain("invoke_agent");
  expect((await probe("eval", "local.yaml")).stderr).toContain("npm install");
  expect((await probe("eval", "denied.yaml")).stdout).toContain("refused the key");
  expect((await probe("pbit", "persona", "check", "tutor")).code).toBe(0);

  // Every chunk links to what is installed, and lacks nothing but optional peers.
  host.write("load-chunks.mjs", loadChunks);
  const lacking = (await host.shell("node load-chunks.mjs")).stdout.split("\n");
  expect(lacking.filter((line) => line && !(line in manifest.peerDependencies))).toEqual([]);

  host.write("entries.mts", entries);
  const imported = await host.shell("node --input-type=module < entries.mts");
  expect(imported.stdout).toBe("function function function function\n");

  // The AI SDK's declarations import those of json-schema, and do not bring them.
  await host.shell("npm install @types/json-schema@7");
  const types = join(repository, "node_modules/@types");
  symlinkSync(join(repository, "node_modules/vitest"), host.path("node_modules/vitest"));
  cpSync(user.path("mine.ts"), host.path("mine.mts"));
  await host.shell(`'${join(repository, "node_modules/.bin/tsc")}' --strict --noEmit --module nodenext \\
    --target es2023 --types node --typeRoots '${types}' mine.mts entries.mts`);
}, 600_000);

test("an install from git builds Probe, and passes the tutorial", async () => {
  // npm would fetch 1.8 GB of development packages into its clone, and build twice. This clone borrows the checkout's
  // packages, which `npm ci` installed from the same list, and builds once.
  const borrow = `rm -rf node_modules && ln -s '${join(repository, "node_modules")}' node_modules`;
  const prepare = `test -d dist || (${borrow} && ${manifest.scripts.prepare})`;
  const lighter = { ...manifest, devDependencies: {}, peerDependencies: {}, scripts: { prepare } };

  // The source is the working tree, less what git ignores.
  const scratch = new Project({ "source/package.json": lighter });
  await new Folder(scratch.path("source"), { ...scratch.env, ...settings }).shell(`git init -q
    git --work-tree '${repository}' add --all
    git add package.json
    git commit -qm source`);

  await followTutorial(scratch, `git+${pathToFileURL(scratch.path("source"))}`);
}, 900_000);
