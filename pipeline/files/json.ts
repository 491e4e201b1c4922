import { JSONParser, TokenType } from '@streamparser/json';
import { Refusal } from '../../schemas/refusal.ts';
import { parseJson, Unreadable } from '../text/json-text.ts';
import { isObject } from '../text/values.ts';
import { type Batch, FILE_LIMITS, numbered } from './batch.ts';
import { type Chunks, checkRecordLength, peek, wholeLines } from './text-chunks.ts';

/** The members under which a document may hold its records: GeoJSON's, our own lists', and the usual others. */
const LISTS = ['features', 'items', 'positions', 'fences', 'data'];

/** No JSON document has one value end and the next begin with only a line end between them. */
const VALUE_AFTER_VALUE = /[}\]][ \t]*[\r\n]\s{0,100}[{[]/;

/** Up to this length a document is parsed whole, which is many times quicker than in pieces. */
const WHOLE_LENGTH = FILE_LIMITS.recordLength;

/** The records of NDJSON, of a JSON array, of a FeatureCollection, or the one record of any other object. */
export async function* readJson(source: Chunks): AsyncIterable<Batch> {
  const { head, isWhole, chunks } = await peek(source, WHOLE_LENGTH);
  if (VALUE_AFTER_VALUE.test(head) && !/^\s*(\[\s*[{\r\n]|\{[ \t]*[\r\n])/.test(head))
    yield* readLines(chunks);
  else if (isWhole) yield numbered(recordsOf(parseWhole(head)), 'item', 0);
  else yield* readInPieces(chunks, head.trimStart()[0] === '[');
}

async function* readLines(source: Chunks): AsyncIterable<Batch> {
  let lineNumber = 0;
  for await (const chunk of wholeLines(source)) {
    const batch: Batch = { records: [], numbers: [], unit: 'line' };
    for (const line of chunk.slice(0, -1).split('\n')) {
      lineNumber++;
      const text = line.trim();
      for (const record of text === '' ? [] : recordsOf(parseJson(text))) {
        batch.records.push(record);
        batch.numbers.push(lineNumber);
      }
    }
    yield batch;
  }
}

function parseWhole(text: string): unknown {
  const document = parseJson(text.trimStart());
  if (!(document instanceof Unreadable)) return document;
  const reason = document.reason
    .replace('the input', 'the file')
    .replace(/at position (\d+).*/, (_, position) => {
      const before = text.slice(0, text.length - document.text.length + Number(position));
      return `on line ${before.split('\n').length}`;
    });
  throw new Refusal('invalid', reason);
}

function recordsOf(document: unknown): unknown[] {
  if (Array.isArray(document))
    return typeof document[0] === 'object' || document.length === 0 ? document : [document];
  const list = isObject(document) ? LISTS.find((name) => Array.isArray(document[name])) : undefined;
  return list ? (document as Record<string, unknown[]>)[list] : [document];
}

async function* readInPieces(chunks: Chunks, isArray: boolean): AsyncIterable<Batch> {
  const parser = new JSONParser({
    paths: isArray ? ['$.*'] : LISTS.map((name) => `$.${name}.*`),
    keepStack: false,
  });
  const records: unknown[] = [];
  let count = 0;
  let depth = 0;
  let lengthSinceRecord = 0;
  parser.onValue = ({ value }) => records.push(value);
  parser.onToken = ({ token }) => {
    if (token === TokenType.LEFT_BRACE || token === TokenType.LEFT_BRACKET) depth++;
    else if (token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET) depth--;
    if (depth > FILE_LIMITS.nestingDepth)
      throw new Error(`it is nested over ${FILE_LIMITS.nestingDepth} deep`);
  };
  for await (const chunk of chunks) {
    try {
      parser.write(chunk);
    } catch (error) {
      const place = `item ${count + records.length + 1}`;
      throw new Refusal('invalid', `the file's JSON cannot be read at ${place}: ${(error as Error).message}`);
    }
    lengthSinceRecord = records.length > 0 ? 0 : lengthSinceRecord + chunk.length;
    checkRecordLength(lengthSinceRecord, `item ${count + 1}`);
    const batch = numbered(records.splice(0), 'item', count);
    count += batch.records.length;
    yield batch;
  }
  if (depth > 0) throw new Refusal('invalid', `the file ends in the middle of its JSON, after item ${count}`);
}
