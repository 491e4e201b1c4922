import { LIMITS } from '../../schemas/limits.ts';
import { maskSecrets, secretReplacer } from './secrets.ts';
import { isNestedDeeper } from './values.ts';

export const MAX_DOCUMENT_DEPTH = 100;
/** Above what the largest body holds when it is all vertices. */
const MAX_CONTAINERS = 2_000_000;
const MAX_VALUES = 5_000_000;

/** Parsing takes memory for every level, which in a shorter text costs less than looking first. */
const DEPTH_CHECKED_FROM_LENGTH = 2 * 1024 * 1024;
const [QUOTE, BACKSLASH, LEFT_BRACKET, RIGHT_BRACKET, LEFT_BRACE, RIGHT_BRACE, COMMA, NEWLINE] = [
  ...'"\\[]{},\n',
].map((sign) => sign.charCodeAt(0));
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

class NotJson extends Unreadable {}

/** The one value of a JSON text, or one for each line of NDJSON. */
export function parseJsonOrLines(untrimmed: string): unknown[] {
  const text = untrimmed.trim();
  const hasLines = text.includes('\n');
  if (!hasLines || !LINES_OF_OBJECTS.test(text)) {
    const whole = parseJson(text);
    if (!hasLines || !(whole instanceof Unreadable) || OPENS_A_DOCUMENT.test(text)) return [whole];
  }
  // An object takes at least two characters.
  const refusal = text.length > 2 * MAX_CONTAINERS && tooCostly(text, Number.POSITIVE_INFINITY);
  if (refusal) return [refusal];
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
  const refusal = text.length > DEPTH_CHECKED_FROM_LENGTH && tooCostly(text, MAX_DOCUMENT_DEPTH);
  if (refusal) return refusal;
  try {
    return JSON.parse(text);
  } catch (error) {
    return new NotJson(text, `the input is not valid JSON: ${causeOf(error as Error, text)}`);
  }
}

/** The parser may quote the characters around the fault, which could be part of a secret. */
function causeOf({ message }: Error, text: string): string {
  const unquoted = message.replace(/, (\.{3})?".*/s, '');
  return unquoted === message || maskSecrets(text) === text ? message : unquoted;
}

/** A refused input as text, cut short enough to keep, and without its keys, tokens and passwords. */
export function inputText(input: unknown): string {
  let text: string;
  if (input instanceof Unreadable) text = input.text;
  else if (typeof input !== 'object' || input === null) text = String(input);
  else
    text = isNestedDeeper(input, MAX_DOCUMENT_DEPTH)
      ? '(nested too deeply to show)'
      : JSON.stringify(input, secretReplacer);
  // The margin lets a key that lies across the cut be seen whole.
  text = maskSecrets(text.slice(0, 2 * LIMITS.rejectedInputBytes));
  if (text.length * 3 <= LIMITS.rejectedInputBytes) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(LIMITS.rejectedInputBytes));
  return text.slice(0, read);
}

/** Refuses, unparsed, a text that would take many times its own size in memory. */
function tooCostly(json: string, maxDepth: number): NotJson | undefined {
  let depth = 0;
  let containers = 0;
  let commas = 0;
  let isInString = false;
  for (let at = 0; at < json.length && depth <= maxDepth; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) isInString = !isInString;
    // No string spans lines, so a line of NDJSON that is cut short does not hide the next.
    else if (code === NEWLINE) isInString = false;
    else if (isInString) at += code === BACKSLASH && json.charCodeAt(at + 1) !== NEWLINE ? 1 : 0;
    else if (code === COMMA) commas++;
    else if (code === RIGHT_BRACKET || code === RIGHT_BRACE) depth--;
    else if (code === LEFT_BRACKET || code === LEFT_BRACE) {
      depth++;
      containers++;
    }
  }
  if (depth > maxDepth) return new NotJson(json, `the input is nested over ${maxDepth} deep`);
  if (containers <= MAX_CONTAINERS && commas < MAX_VALUES) return undefined;
  const limits = `${MAX_CONTAINERS} objects and arrays, or over ${MAX_VALUES} values`;
  return new NotJson(json, `the input holds over ${limits}: send it in parts`);
}
