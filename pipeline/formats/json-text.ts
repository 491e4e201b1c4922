import { LIMITS } from '../../schemas/limits.ts';
import { isNestedDeeper } from './values.ts';

export const MAX_DOCUMENT_DEPTH = 100;

/** Parsing takes memory for every level, which in a shorter text costs less than looking first. */
const DEPTH_CHECKED_FROM_LENGTH = 2 * 1024 * 1024;
const [QUOTE, BACKSLASH, LEFT_BRACKET, RIGHT_BRACKET, LEFT_BRACE, RIGHT_BRACE] = [...'"\\[]{}'].map((sign) =>
  sign.charCodeAt(0),
);
const LINES_OF_OBJECTS = /^.*\}\r?\n\{/;
const OPENS_A_DOCUMENT = /^(\{\s*\n|\[(?!.*\]\s*\n))/;

/** Stands in for a record that could not be parsed. */
export class Unreadable {
  readonly text: string;
  readonly reason: string;

  constructor(text: string, reason: string) {
    this.text = text;
    this.reason = reason;
  }
}

export class NotJson extends Unreadable {}

/** The one value of a JSON text, or one for each line of NDJSON. */
export function parseJsonOrLines(untrimmed: string): unknown[] {
  const text = untrimmed.trim();
  const hasLines = text.includes('\n');
  if (!hasLines || !LINES_OF_OBJECTS.test(text)) {
    const whole = parseJson(text);
    if (!hasLines || !(whole instanceof Unreadable) || OPENS_A_DOCUMENT.test(text)) return [whole];
  }
  const values: unknown[] = [];
  let badLines = 0;
  for (let start = 0; start < text.length && badLines <= LIMITS.positionsPerRequest; ) {
    const newline = text.indexOf('\n', start);
    const end = newline < 0 ? text.length : newline;
    const line = text.slice(start, end).trim();
    start = end + 1;
    if (line === '') continue;
    const value = parseJson(line);
    if (value instanceof Unreadable) badLines++;
    values.push(value);
  }
  return values;
}

export function parseJson(text: string): unknown {
  // A failed parse costs as much as twenty good ones, so what plainly cannot pass is not tried.
  if (text[0] !== '{' && text[0] !== '[') {
    return new NotJson(text, text === '' ? 'the input is empty' : 'the input is not a JSON object or array');
  }
  if (text.length > DEPTH_CHECKED_FROM_LENGTH && isTooDeep(text)) {
    return new NotJson(text, `the input is nested over ${MAX_DOCUMENT_DEPTH} deep`);
  }
  try {
    return JSON.parse(text);
  } catch (error) {
    return new NotJson(text, `the input is not valid JSON: ${(error as Error).message}`);
  }
}

/** A refused input as text, cut short enough to keep. */
export function inputText(input: unknown): string {
  let text: string;
  if (input instanceof Unreadable) text = input.text;
  else if (typeof input !== 'object' || input === null) text = String(input);
  else
    text = isNestedDeeper(input, MAX_DOCUMENT_DEPTH) ? '(nested too deeply to show)' : JSON.stringify(input);
  if (text.length * 3 <= LIMITS.rejectedInputBytes) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(LIMITS.rejectedInputBytes));
  return text.slice(0, read);
}

function isTooDeep(json: string): boolean {
  let depth = 0;
  let isInString = false;
  for (let at = 0; at < json.length && depth <= MAX_DOCUMENT_DEPTH; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) isInString = !isInString;
    else if (isInString) at += code === BACKSLASH ? 1 : 0;
    else if (code === LEFT_BRACKET || code === LEFT_BRACE) depth++;
    else if (code === RIGHT_BRACKET || code === RIGHT_BRACE) depth--;
  }
  return depth > MAX_DOCUMENT_DEPTH;
}
