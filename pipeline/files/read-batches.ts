import { Refusal } from '../../schemas/refusal.ts';
import type { Batch } from './batch.ts';
import { readGpx } from './gpx.ts';
import { readJson } from './json.ts';
import { readTable, type TableOptions } from './table.ts';
import { type Chunks, peek } from './text-chunks.ts';

/** Lists of vehicles are read as fences are. */
type Content = 'positions' | 'fences';

interface FileFormat {
  name: string;
  holds: Content[];
  /** Matches the start of such a file. */
  start: RegExp;
  read(chunks: Chunks, options: TableOptions): AsyncIterable<Batch>;
}

const HEAD_LENGTH = 64 * 1024;

/** The first that matches reads the file. */
const FORMATS: FileFormat[] = [
  {
    name: 'JSON, NDJSON, GeoJSON',
    holds: ['positions', 'fences'],
    start: /^(\{|\[\s*([[{\]"\d-]|$))/,
    read: readJson,
  },
  { name: 'GPX', holds: ['positions'], start: /^(?=<).*?<(\w+:)?gpx[\s>]/s, read: readGpx },
  {
    name: 'KML',
    holds: ['fences'],
    start: /^(?=<).*?<(\w+:)?kml[\s>]/s,
    // It is loaded only when needed, since a whole DOM comes with it.
    async *read(chunks): AsyncIterable<Batch> {
      yield await (await import('./kml.ts')).readKml(chunks);
    },
  },
  { name: 'CSV, TSV', holds: ['positions', 'fences'], start: /^(?!<)/, read: readTable },
];

/** The records of a file in any format that we read. Its content says which, whatever its name. */
export async function* readBatches(
  source: Chunks,
  wanted: Content,
  options: TableOptions,
): AsyncIterable<Batch> {
  const { head, isWhole, chunks } = await peek(source, HEAD_LENGTH);
  const start = head.trimStart();
  if (start === '' && isWhole) throw new Refusal('invalid', 'the file is empty');
  if (/^(```|\/\/|\/\*)/.test(start)) {
    throw new Refusal('invalid', 'the file starts with a comment or a ``` code fence: remove it');
  }
  const format = FORMATS.find((each) => each.start.test(start));
  if (!format) throw new Refusal('invalid', 'the file is XML or HTML, but neither GPX nor KML');
  if (!format.holds.includes(wanted)) {
    throw new Refusal('invalid', `${format.name} is read for ${format.holds[0]}, not for ${wanted}`);
  }
  yield* format.read(chunks, options);
}

/** The names of the formats, for a command's help. */
export function formatsOf(content: Content): string {
  return FORMATS.filter(({ holds }) => holds.includes(content))
    .map(({ name }) => name)
    .join(', ');
}
