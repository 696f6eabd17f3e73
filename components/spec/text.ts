// From a file's bytes to text.
import { decode } from "whatwg-encoding";

/** What the decoder leaves in place of bytes that are not text. */
export const UNDECODABLE = "\uFFFD";

export const NOT_UTF8 = "has bytes that are not UTF-8; save the file as UTF-8";

/** UTF-8, or the UTF-16 that a byte-order mark names. */
export function decodeText(bytes: Uint8Array): string {
  return decode(bytes, "UTF-8");
}

/**
 * The lines of a file of patterns, such as .gitignore, and the number of the first that is not text. Such a pattern
 * would match nothing, and so let through the files that it is meant to keep back.
 */
export function patternLines(
  bytes: Uint8Array,
  isPattern: (line: string) => boolean,
): { lines: string[]; faultyLine?: number } {
  const lines = decodeText(bytes).split(/\r\n?|\n/);
  const faulty = lines.findIndex((line) => line.includes("\0") || (isPattern(line) && line.includes(UNDECODABLE)));
  return { lines, faultyLine: faulty < 0 ? undefined : faulty + 1 };
}
