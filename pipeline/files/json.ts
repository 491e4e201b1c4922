import { JSONParser, TokenType } from '@streamparser/json';
import { Refusal } from '../../schemas/refusal.ts';
import { listOf } from '../positions/mapping.ts';
import { parseJson, Unreadable } from '../text/json-text.ts';
import { isObject } from '../text/values.ts';
import { type Batch, FILE_LIMITS, numbered, type ReadOptions } from './batch.ts';
import { findList, LISTS, positionsInUsualTerms, recordsOf, refuseList } from './json-lists.ts';
import { type Chunks, checkRecordLength, peek, wholeLines } from './text-chunks.ts';

/** OwnTracks' recorder puts a time and a kind before the JSON on each line. */
export const RECORDER_PREFIX = /^[\d-]{10}T[\d:]{8}Z[ \t]+[^\s{]*[ \t]+(?=\{)/;

/** No JSON document has one value end and the next begin with only a line end between them. */
const VALUE_AFTER_VALUE = /[}\]][ \t]*[\r\n]\s{0,100}[{[]/;

/** Up to this length a document is parsed whole, which is many times quicker than in pieces. */
const WHOLE_LENGTH = FILE_LIMITS.recordLength;

const UNFOUND_LIST =
  'the text before its first record (if that lies in a deeper list, name the list with --mapping)';

/** The records of NDJSON, of a JSON array, of a list in an object, or the one record of any other object. */
export async function* readJson(source: Chunks, options: ReadOptions): AsyncIterable<Batch> {
  const { head, isWhole, chunks } = await peek(source, WHOLE_LENGTH);
  const list = options.mapping && listOf(options.mapping);
  const hasLines = VALUE_AFTER_VALUE.test(head) && !/^\s*(\[\s*[{\r\n]|\{[ \t]*[\r\n])/.test(head);
  let batches: AsyncIterable<Batch>;
  if (hasLines || RECORDER_PREFIX.test(head.trimStart())) batches = readLines(chunks, list);
  else if (isWhole) batches = readWhole(head, list, options);
  else batches = readInPieces(chunks, head.trimStart()[0] === '[', list);
  // Overland and Google both call a phone's list so.
  const isOfOnePhone = /^\s*\{\s*"locations"\s*:\s*\[/.test(head);
  yield* options.content === 'positions' ? positionsInUsualTerms(batches, isOfOnePhone) : batches;
}

async function* readWhole(
  text: string,
  list: string | undefined,
  options: ReadOptions,
): AsyncIterable<Batch> {
  const document = parseWhole(text);
  if (isObject(document) && document.type === 'Topology') {
    yield numbered((await import('./topojson.ts')).featuresOfTopology(document, options.layer), 'item', 0);
  } else yield numbered(recordsOf(document, list ?? findList(document)), 'item', 0);
}

async function* readLines(source: Chunks, list: string | undefined): AsyncIterable<Batch> {
  let lineNumber = 0;
  for await (const chunk of wholeLines(source)) {
    const batch: Batch = { records: [], numbers: [], unit: 'line' };
    for (const line of chunk.slice(0, -1).split('\n')) {
      lineNumber++;
      const trimmed = line.trim();
      const text = trimmed[0] === '{' ? trimmed : trimmed.replace(RECORDER_PREFIX, '');
      for (const record of text === '' ? [] : recordsOf(parseJson(text), list)) {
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

async function* readInPieces(chunks: Chunks, isArray: boolean, list?: string): AsyncIterable<Batch> {
  const usual = isArray ? ['$.*'] : LISTS.map((name) => `$.${name}.*`);
  const parser = new JSONParser({ paths: list ? [`$.${list}.*`] : usual, keepStack: false });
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
    checkRecordLength(lengthSinceRecord, count > 0 || list ? `item ${count + 1}` : UNFOUND_LIST);
    const batch = numbered(records.splice(0), 'item', count);
    count += batch.records.length;
    yield batch;
  }
  if (depth > 0) throw new Refusal('invalid', `the file ends in the middle of its JSON, after item ${count}`);
  if (list && count === 0) refuseList(list);
}
