import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChild, h, type JSX } from "preact";
import { useMemo } from "preact/hooks";
import { Code } from "./code.tsx";
import { Diagram } from "./diagram.tsx";

/** A model's Markdown, built as elements from its tokens. Nothing that it wrote is ever parsed as HTML. */

/** Some runs of brackets and stars take the parser far more than linear time. Longer text is shown as written. */
const mostCharacters = 100_000;
const mostMarksInParagraph = 2000;

function isParsable(text: string): boolean {
  const marksIn = (paragraph: string): number => paragraph.match(/[*[]|\b_/g)?.length ?? 0;
  return (
    text.length <= mostCharacters && text.split("\n\n").every((part) => marksIn(part) <= mostMarksInParagraph)
  );
}

/** An image is a link too, since loading it would tell its server what the model put in the address. */
function link({ href, raw }: Tokens.Link | Tokens.Image, label: ComponentChild): ComponentChild {
  const url = URL.canParse(href) ? new URL(href) : undefined;
  if (!url) return <span title={href}>{label}</span>;
  if (!/^(https?|mailto):$/.test(url.protocol) || url.origin === location.origin) return raw;

  return (
    <a href={url.href} title={url.href} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  );
}

function table({ header, rows }: Tokens.Table): JSX.Element {
  const line = (cells: Tokens.TableCell[]): JSX.Element => (
    <tr>
      {cells.map((cell) =>
        h(cell.header ? "th" : "td", { style: { textAlign: cell.align } }, draw(cell.tokens)),
      )}
    </tr>
  );
  return (
    <div class="scroll">
      <table>
        <thead>{line(header)}</thead>
        <tbody>{rows.map(line)}</tbody>
      </table>
    </div>
  );
}

function drawToken(token: MarkedToken, isDraft: boolean): ComponentChild {
  switch (token.type) {
    case "space":
      return null;
    case "code": {
      const language = token.lang?.split(/\s/)[0]?.toLowerCase();
      return language === "mermaid" && !isDraft ? (
        <Diagram source={token.text} />
      ) : (
        <Code text={token.text} language={language} />
      );
    }
    case "heading":
      return h(`h${Math.min(token.depth + 1, 6)}`, null, draw(token.tokens));
    case "paragraph":
      return <p>{draw(token.tokens)}</p>;
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, draw(token.tokens, isDraft));
    case "list": {
      const items = token.items.map(({ task, checked, tokens }) =>
        h("li", null, task && (checked ? "☑ " : "☐ "), draw(tokens, isDraft)),
      );
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "table":
      return table(token);
    case "link":
      return link(token, draw(token.tokens));
    case "image":
      return link(token, `Image: ${token.text || token.href}`);
    case "codespan":
      return <code>{token.text}</code>;
    case "br":
    case "hr":
      return h(token.type, null);
    case "text":
      return token.tokens ? draw(token.tokens) : token.raw;
    case "escape":
      return token.text;
    default:
      return <span class="chat-plain">{token.raw}</span>;
  }
}

function draw(tokens: Token[], isDraft = false): ComponentChild[] {
  return tokens.map((token) => drawToken(token as MarkedToken, isDraft));
}

function drawn(text: string, isDraft: boolean): ComponentChild {
  try {
    if (isParsable(text)) return draw(Lexer.lex(text, { gfm: true, breaks: true }), isDraft);
  } catch {
    // It is nested too deeply for the stack.
  }
  return <p class="chat-plain">{text}</p>;
}

export function Markdown({ text, isDraft = false }: { text: string; isDraft?: boolean }): JSX.Element {
  return useMemo(() => <div class="chat-markdown">{drawn(text, isDraft)}</div>, [text, isDraft]);
}
