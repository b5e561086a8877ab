import { existsSync } from "node:fs";
import { basename } from "node:path";
import { transformSync } from "esbuild";
import { parse } from "yaml";
import { messageOf } from "../../core/errors.ts";
import { commandLines, parseCommandLine } from "./command-lines.ts";
import type { Block, Page } from "./page.ts";
import type { Folder } from "./stage.ts";
import { dryRun, wholeSuite } from "./suites.ts";

/** A `saved` block is a file that another uses. A `parsed` one has only its command lines checked. */
export type Treatment = "run" | "saved" | "checked" | "parsed" | "exempt";

/** Probe finds these by itself, so no command has to name them. */
const foundFiles = /^~\/|\.md$/;

/** Follows a page from top to bottom, as a reader would, in one folder. */
export class Walk {
  readonly #page: Page;
  readonly #folder: Folder;
  /** Suites are checked last, since one may name a file that the page shows further down. */
  readonly #suites = new Map<Block, string>();
  #printed = "";

  constructor(folder: Folder, page: Page) {
    this.#page = page;
    this.#folder = folder;
  }

  /** Throws at the first example that is wrong, with its place. */
  async follow(): Promise<Treatment[]> {
    const treatments: Treatment[] = [];
    try {
      for (const block of this.#page.blocks) treatments.push(await at(block, this.#treat(block)));
      for (const [block, path] of this.#suites) await at(block, dryRun(this.#folder, path, block.text));
    } finally {
      if (existsSync(this.#folder.path("~/.probe/daemon")))
        await this.#folder.shell("probe daemon stop --force");
    }
    return treatments;
  }

  async #treat(block: Block): Promise<Treatment> {
    const { language, text, file, skip } = block;
    if (language === "sh") return this.#shell(block);
    if (language === "ts") return this.#typeScript(block);

    if (language === "json") JSON.parse(text);
    if (language === "yaml") parse(text);
    if (skip) return "exempt";

    if (language === "output") {
      if (!this.#printed.includes(text)) throw new Error(`the commands above printed:\n${this.#printed}`);
      return "run";
    }
    if (language === "yaml" && parse(text).jobs) {
      if (file) this.#folder.write(file, text);
      const jobs: { steps: { run?: string }[] }[] = Object.values(parse(text).jobs);
      return parseScript(jobs.flatMap(({ steps }) => steps.map((step) => step.run ?? "")).join("\n"));
    }
    if (language === "yaml" && (!file || file.endsWith("suite.yaml"))) {
      if (file) this.#folder.write(file, wholeSuite(text));
      if (file && this.#isRunLater(block, file)) return "saved";

      this.#suites.set(block, this.#folder.write(`line-${block.line}.yaml`, wholeSuite(text)));
      return "checked";
    }

    if (!file) throw new Error(`nothing checks a block of "${language}". Mark it file=NAME or skip="REASON"`);
    return this.#save(block, file);
  }

  /** A suite that the page goes on to run, before it saves another under that name, needs no dry run. */
  #isRunLater(block: Block, file: string): boolean {
    const runsIt = ({ language, skip, text }: Block): boolean =>
      language === "sh" && !skip && text.includes(`probe eval ${file}`);
    const next = this.#page.blocks.find(
      (other) => other.line > block.line && (other.file === file || runsIt(other)),
    );
    return next !== undefined && runsIt(next);
  }

  async #shell({ text, exit, skip }: Block): Promise<Treatment> {
    if (skip) return parseScript(text);

    const script = /\bSESSION\b/.test(text) ? text.replace(/\bSESSION\b/g, await this.#newSession()) : text;
    const allowing = exit
      ? `probe() { command probe "$@" || [ $? = ${exit} ]; }\nnpx() { command npx "$@" || [ $? = ${exit} ]; }\n`
      : "";
    this.#printed = (await this.#folder.shell(allowing + script)).stdout;
    return "run";
  }

  async #newSession(): Promise<string> {
    return JSON.parse((await this.#folder.shell("probe exec --json Hello")).stdout).session;
  }

  /** The types of all pages are checked together, afterwards. */
  async #typeScript(block: Block): Promise<Treatment> {
    const { text, file, skip, line } = block;
    if (file) return this.#save(block, file);

    this.#folder.write(`line-${line}.ts`, text);
    if (skip) return "checked";

    this.#folder.write(`line-${line}.js`, transformSync(text, { loader: "ts" }).code);
    this.#printed = (await this.#folder.shell(`node line-${line}.js`)).stdout;
    return "run";
  }

  #save(block: Block, file: string): Treatment {
    const isRead = this.#page.blocks.some(
      (other) => other !== block && !other.skip && other.text.includes(basename(file)),
    );
    if (!isRead && !foundFiles.test(file))
      throw new Error(`no other example uses ${file}, so nothing checks it`);

    this.#folder.write(file, block.text);
    return "saved";
  }
}

async function parseScript(script: string): Promise<Treatment> {
  const lines = commandLines(script);
  for (const words of lines) await parseCommandLine(words);
  return lines.length > 0 ? "parsed" : "exempt";
}

function at<Result>({ place }: Block, work: Promise<Result>): Promise<Result> {
  return work.catch((error) => Promise.reject(new Error(`${place}: ${messageOf(error)}`)));
}
