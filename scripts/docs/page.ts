import { readFileSync } from "node:fs";
import { join } from "node:path";
import Slugger from "github-slugger";
import { fromMarkdown } from "mdast-util-from-markdown";
import { repository } from "../../fixtures/project.ts";

/** A fenced example. Its marks follow the language on the opening fence, where GitHub does not show them. */
export interface Block {
  /** `PAGE:LINE` */
  place: string;
  line: number;
  language: string;
  text: string;
  /** `file=NAME`: it is saved under this name, for the blocks that follow. */
  file: string | undefined;
  /** `exit=N`: an exit code that its `probe` commands may give, besides 0. */
  exit: string | undefined;
  /** `skip="REASON"`: why it cannot be run here. */
  skip: string | undefined;
}

export interface Page {
  /** From the repository's root. */
  path: string;
  blocks: Block[];
  codeSpans: string[];
  links: string[];
  anchors: string[];
}

type Root = ReturnType<typeof fromMarkdown>;
type Node = Root | Root["children"][number];

function descendants(node: Node): Node[] {
  return [node, ...("children" in node ? node.children.flatMap(descendants) : [])];
}

function shownText(node: Node): string {
  return descendants(node)
    .map((part) => (part.type === "text" || part.type === "inlineCode" ? part.value : ""))
    .join("");
}

function blockOf(path: string, { lang, meta, value, position }: Node & { type: "code" }): Block {
  const line = position?.start.line ?? 0;
  const place = `${path}:${line}`;
  const marks = /^(?:file=(\S+)|exit=(\d)|skip="([^"]+)")?$/.exec(meta ?? "");
  if (!marks) throw new Error(`${place}: a fence takes file=NAME, exit=N or skip="REASON", and not: ${meta}`);

  const [, file, exit, skip] = marks;
  return { place, line, language: lang ?? "", text: `${value}\n`, file, exit, skip };
}

export function readPage(path: string): Page {
  const nodes = descendants(fromMarkdown(readFileSync(join(repository, path), "utf8")));
  const slugger = new Slugger();

  return {
    path,
    blocks: nodes.flatMap((node) => (node.type === "code" ? blockOf(path, node) : [])),
    codeSpans: nodes.flatMap((node) => (node.type === "inlineCode" ? node.value : [])),
    links: nodes.flatMap((node) => ("url" in node ? node.url : [])),
    anchors: nodes.flatMap((node) => (node.type === "heading" ? slugger.slug(shownText(node)) : [])),
  };
}
