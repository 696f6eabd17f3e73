// From text to a syntax tree, or to the first fault in words that say what to do.
import { Composer, type CST, type Document, Lexer, LineCounter, Parser, type YAMLError } from "yaml";
import { NOT_UTF8 } from "../../text";
import { LIMITS } from "../limits";
import { reindented } from "./reindent";
import { lineOf } from "./text";
import { UnreadableFile } from "./unreadable";

export interface Syntax {
  text: string;
  document: Document.Parsed;
  lineAt(offset: number): number;
}

export const TOO_DEEP = `is nested over the limit of ${LIMITS.depth} levels; check the brackets and the indentation`;

const QUOTE_IT = 'line it up with its neighbours, and put quotes around a value that holds ": "';
const CAUSES: Partial<Record<YAMLError["code"], string>> = {
  TAB_AS_INDENT: "is indented with a tab, which YAML forbids; use spaces",
  BAD_INDENT: "is indented unlike its neighbours, or follows a bracket that is not closed; line it up, or close that",
  BLOCK_AS_IMPLICIT_KEY: `has a key where a value should be; ${QUOTE_IT}`,
  MULTILINE_IMPLICIT_KEY: `is not of the form "key: value"; put a colon and a space after the key, or ${QUOTE_IT}`,
  BAD_DQ_ESCAPE: "has a backslash that double quotes do not allow; use single quotes, or double the backslash",
  BAD_SCALAR_START: "has a value that starts with a reserved character; put quotes around it",
};

export const tooMuch = (limit: string): string =>
  `takes the file over the limit of ${limit}, with aliases expanded; repeat less`;
export const TOO_MANY_VALUES = tooMuch(`${LIMITS.values} keys and values`);

/** Each of these brings a key or a value. */
const SEPARATORS = new Set([",", "-", ":", "?"]);

/** Parsing costs many times what this does, so a file that is plainly over a limit is refused first. */
function checkAmount(text: string): void {
  let [keys, separators, offset] = [0, 0, 0];
  for (const lexeme of new Lexer().lex(text)) {
    if (lexeme === ":" && ++keys > LIMITS.writtenKeys) {
      throw new UnreadableFile(
        `takes the file over the limit of ${LIMITS.writtenKeys} written keys; is it a cluster file?`,
        lineOf(text, offset),
      );
    }
    if (SEPARATORS.has(lexeme) && ++separators > LIMITS.values)
      throw new UnreadableFile(TOO_MANY_VALUES, lineOf(text, offset));
    // The lexer's own marks are control characters, which the text does not have.
    if (text.startsWith(lexeme, offset)) offset += lexeme.length;
  }
}

/** The parser recurses, so the depth is watched while it works. */
function* tokens(text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      yield token;
      // All that follows would be noise.
      if (token.type === "error") return yield* parser.end();
    }
    if (parser.stack.length > 2 * LIMITS.depth) throw new UnreadableFile(TOO_DEEP, lines.linePos(parser.offset).line);
  }
  yield* parser.end();
}

/** PyYAML takes a comment that touches a quote or a bracket. */
function isFault({ message }: YAMLError): boolean {
  return !message.startsWith("Comments must be separated");
}

function compose(text: string): Syntax & { fault?: YAMLError } {
  const lines = new LineCounter();
  const lineAt = (offset: number): number => lines.linePos(offset).line;
  // Types, merges and duplicates are left to nodes.ts, which treats them as PyYAML does, and in linear time.
  const composer = new Composer({ schema: "failsafe", resolveKnownTags: false, merge: false, uniqueKeys: false });
  let document: Document.Parsed | undefined;
  for (const next of composer.compose(tokens(text, lines), true, text.length)) {
    const fault = next.errors.filter(isFault).sort((a, b) => a.pos[0] - b.pos[0])[0];
    if (fault) return { text, document: next, lineAt, fault };
    if (!next.contents || next.contents.range[0] === next.contents.range[1]) continue;
    if (document) {
      throw new UnreadableFile("starts a second YAML document; keep one cluster in a file", lineAt(next.range[0]));
    }
    document = next;
  }
  if (!document) throw new UnreadableFile("the file is empty; give a Ray cluster file or a Muster spec");
  return { text, document, lineAt };
}

/** Faults that the parser notices late or names badly, by the look of the line that causes them. */
const LIKELY_CAUSES: [RegExp, string][] = [
  [/^(<{7}|>{7}) /m, "is the marker of a merge conflict; resolve the conflict"],
  [/^```/m, "is the fence of a Markdown code block; remove it, and the one at the end"],
  [/^ *[\w.-]+:[\u00A0\u2000-\u200B\u3000]/m, "has a no-break space after the colon; use a plain space"],
  [/^ *\{[%#]|^ *(?:- +|[\w.-]+: +)?\{\{/m, "has a placeholder, so the file is an unfilled template; fill it in"],
  [/^[^#\n]*\uFFFD/m, NOT_UTF8],
];

function explained({ text, lineAt }: Syntax, fault: YAMLError): UnreadableFile {
  for (const [pattern, message] of LIKELY_CAUSES) {
    const offset = text.search(pattern);
    if (offset >= 0) return new UnreadableFile(message, lineAt(offset));
  }
  const line = lineAt(fault.pos[0]);
  const isTabbed = /^ *\t/.test(text.split("\n", line).at(-1) ?? "");
  // After a colon, the parser's own messages quote the file.
  const cause =
    CAUSES[isTabbed ? "TAB_AS_INDENT" : fault.code] ?? fault.message.replace(/\w: [^]*/, (rest) => rest.charAt(0));
  const isKnown = isTabbed || fault.code in CAUSES;
  return new UnreadableFile(
    isKnown ? cause : `is not valid YAML (${cause}); check its quotes, brackets and colons`,
    line,
  );
}

export function parseSyntax(text: string): Syntax {
  const oddSpace = text.search(/^ *[\u00A0\u2000-\u200B\u3000]/m);
  if (oddSpace >= 0) {
    const message = "is indented with a no-break space, as text copied from a web page often is; use plain spaces";
    throw new UnreadableFile(message, lineOf(text, oddSpace));
  }
  checkAmount(text);
  const strict = compose(text);
  if (!strict.fault) return strict;
  const mended = reindented(text);
  const lenient = mended === text ? strict : compose(mended);
  if (lenient.fault) throw explained(lenient, lenient.fault);
  return lenient;
}
