import { Refusal } from '../../schemas/refusal.ts';
import type { Batch, Content, ReadOptions } from './batch.ts';
import { readGpx } from './gpx.ts';
import { gunzipped, type InputFile, textOf } from './input-file.ts';
import { RECORDER_PREFIX, readJson } from './json.ts';
import { readKmlTracks } from './kml-tracks.ts';
import { refuseOtherFormat } from './other-formats.ts';
import { readTable } from './table.ts';
import { type Chunks, peek, peekParts } from './text-chunks.ts';

interface FileFormat<Source> {
  name: string;
  /** Set if it cannot hold both kinds of content. */
  onlyHolds?: Content;
  /** Matches the start of such a file. */
  start: RegExp;
  read(source: Source, options: ReadOptions): AsyncIterable<Batch>;
}

const HEAD_LENGTH = 64 * 1024;

/** Each `start` sees the bytes as Latin-1 text. */
const BINARY_FORMATS: FileFormat<InputFile>[] = [
  {
    name: 'XLSX, KMZ, ZIP',
    start: new RegExp(`^PK(${'\x03\x04|\x05\x06'})`),
    async *read(file, options): AsyncIterable<Batch> {
      yield* (await import('./archive.ts')).readArchive(file, options, readBatches);
    },
  },
  {
    name: 'Shapefile',
    start: /^\0\0'\n/,
    read: lazy(async () => (await import('./shapefile.ts')).readShapefile),
  },
  { name: 'Parquet', start: /^PAR1/, read: lazy(async () => (await import('./parquet.ts')).readParquet) },
  {
    name: 'GTFS-realtime',
    onlyHolds: 'positions',
    // Field 1 is the header, and its own field 1 a version such as "2.0".
    start: new RegExp(`^\\n.{1,2}\\n[${'\x01-\x08'}][12]`, 's'),
    read: lazy(async () => (await import('./gtfs-realtime.ts')).readGtfsRealtime),
  },
  {
    name: 'NMEA',
    onlyHolds: 'positions',
    // A logger may put its own time or tag before each sentence, and a receiver its binary messages between them.
    start: /^(?!\s*[<{])((?=.*?\0).*?|(.*?[\r\n])??([^,;|"$\r\n]{0,40}|NMEA,))\$[A-Z]{2}(RMC|GGA|GLL|GNS),/s,
    read: lazy(async () => (await import('./nmea.ts')).readNmea),
  },
];

const KML_START = /^(?=<).*?<(\w+:)?(kml|Placemark)[\s>]/s;

/** The first that matches reads the file. */
const TEXT_FORMATS: FileFormat<Chunks>[] = [
  { name: 'JSON, NDJSON, GeoJSON', start: /^(\{|\[\s*([[{\]"\d-]|$))/, read: readJson },
  { name: 'GPX', onlyHolds: 'positions', start: /^(?=<).*?<(\w+:)?gpx[\s>]/s, read: readGpx },
  { name: 'KML', onlyHolds: 'positions', start: KML_START, read: readKmlTracks },
  {
    name: 'KML',
    onlyHolds: 'fences',
    start: KML_START,
    read: lazy(async () => (await import('./kml.ts')).readKml),
  },
  { name: "OwnTracks' .rec", onlyHolds: 'positions', start: RECORDER_PREFIX, read: readJson },
  { name: 'CSV, TSV', start: /^(?!<)/, read: readTable },
];

/** The records of a file in any format that we read, gzipped or not. Its content says which, whatever its name. */
export async function* readBatches(given: InputFile, options: ReadOptions): AsyncIterable<Batch> {
  let { head, file } = await peekBytes(given);
  if (head.startsWith('\x1f\x8b'))
    ({ head, file } = await peekBytes({ ...file, bytes: gunzipped(file.bytes), path: undefined }));
  refuseOtherFormat(head);
  const format = formatOf(BINARY_FORMATS, head, options.content);
  if (!format) return yield* readText(textOf(file), { ...options, layer: file.layer });
  try {
    yield* format.read(file, options);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    // The libraries throw plain errors at bytes that make no sense.
    const cause = (error as Error).message;
    throw new Refusal(
      'invalid',
      `it is damaged or cut short, and cannot be read as ${format.name}: ${cause}`,
    );
  }
}

/** The names of the formats, for a command's help. */
export function formatsOf(content: Content): string {
  return [...TEXT_FORMATS, ...BINARY_FORMATS]
    .filter(({ onlyHolds = content }) => onlyHolds === content)
    .map(({ name }) => name)
    .join(', ');
}

async function* readText(source: Chunks, options: ReadOptions): AsyncIterable<Batch> {
  const { head, isWhole, chunks } = await peek(source, HEAD_LENGTH);
  const start = head.trimStart();
  if (start === '' && isWhole) throw new Refusal('invalid', 'the file is empty');
  // A table may have comments above its header.
  if (start.startsWith('```') || (/^\/[/*]/.test(start) && /^[ \t]*[[{]/m.test(start))) {
    throw new Refusal('invalid', 'the file starts with a comment or a ``` code fence: remove it');
  }
  const format = formatOf(TEXT_FORMATS, start, options.content);
  if (!format) throw new Refusal('invalid', 'the file is XML or HTML, but neither GPX nor KML');
  yield* format.read(chunks, options);
}

function formatOf<Source>(
  formats: FileFormat<Source>[],
  head: string,
  content: Content,
): FileFormat<Source> | undefined {
  const first = formats.find(({ start }) => start.test(head));
  const format = formats.find(
    ({ name, onlyHolds = content }) => name === first?.name && onlyHolds === content,
  );
  if (!first || format) return format;
  throw new Refusal('invalid', `${first.name} is read for ${first.onlyHolds}, not for ${content}`);
}

async function peekBytes(file: InputFile): Promise<{ head: string; file: InputFile }> {
  const { taken, parts } = await peekParts(file.bytes, HEAD_LENGTH);
  return { head: Buffer.concat(taken).toString('latin1', 0, HEAD_LENGTH), file: { ...file, bytes: parts } };
}

/** A reader whose library is loaded only when a file needs it. */
function lazy<Source>(load: () => Promise<FileFormat<Source>['read']>): FileFormat<Source>['read'] {
  return async function* (source, options) {
    yield* (await load())(source, options);
  };
}
