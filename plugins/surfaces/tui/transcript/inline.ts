import chalk from "chalk";
import { Lexer, type MarkedToken, type Token } from "marked";

/** Paths, issues and mentions, which are worth picking out of plain words. */
const reference =
  /(?<![^\s(])(?:@[\w:./-]*\w|[\w./-]{0,100}#\d+|[\w.~-]{0,100}\/[\w./-]{1,200}\.\w{1,5}(?::\d+)?)(?!\w)/g;

export function withReferences(text: string): string {
  return text.replace(reference, (found) => chalk.cyan(found));
}

/** One line of Markdown, already made inert. HTML stays as it was written, and a link shows where it leads. */
export function inline(text: string): string {
  return styled(Lexer.lexInline(text));
}

function styled(tokens: Token[]): string {
  return (tokens as MarkedToken[]).map(styledToken).join("");
}

function styledToken(token: MarkedToken): string {
  switch (token.type) {
    case "strong":
      // Among programmers, __init__ is seldom meant as bold.
      return token.raw.startsWith("_") ? token.raw : chalk.bold(styled(token.tokens));
    case "em":
      return chalk.italic(styled(token.tokens));
    case "codespan":
      return chalk.level > 0 ? chalk.cyan(token.text) : token.raw;
    case "link":
      return token.raw.startsWith("[")
        ? `${styled(token.tokens)} (${chalk.cyan.underline(token.href)})`
        : chalk.cyan.underline(token.raw);
    case "text":
      return withReferences(token.raw);
    default:
      return token.raw;
  }
}
