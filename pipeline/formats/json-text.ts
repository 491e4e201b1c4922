import { LIMITS } from '../../schemas/limits.ts';
import { isNestedDeeper } from './values.ts';

const MAX_SHOWN_DEPTH = 100;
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
  else text = isNestedDeeper(input, MAX_SHOWN_DEPTH) ? '(nested too deeply to show)' : JSON.stringify(input);
  if (text.length * 3 <= LIMITS.rejectedInputBytes) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(LIMITS.rejectedInputBytes));
  return text.slice(0, read);
}
