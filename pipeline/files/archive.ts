import { crc32 } from 'node:zlib';
import { type Entry, fromBufferPromise, openPromise, type ZipFile } from 'yauzl';
import { Refusal } from '../../schemas/refusal.ts';
import { type Batch, FILE_LIMITS, type ReadOptions } from './batch.ts';
import { chooseLayer, type InputFile, unpackedCounter, wholeBytes } from './input-file.ts';
import { refuseOtherArchive } from './other-formats.ts';

type Reader = (file: InputFile, options: ReadOptions) => AsyncIterable<Batch>;

const KML = /\.kml$/i;
/** The first of these that any member matches picks out the data. The rest is licences, icons and indexes. */
const DATA = [
  /\.shp$/i,
  KML,
  /(^|\/)(stops|shapes)\.txt$/,
  /\.(csv|tsv|(geo|topo|nd)?jsonl?|gpx|nmea|rec|(geo)?parquet)(\.gz)?$/i,
  /./,
];
/** Folders, and what a Mac adds. */
const NOT_A_FILE = /\/$|(^|\/)(__MACOSX\/|\.[^/]*$)/;

/** The records of a ZIP archive: a workbook, a KMZ, a zipped Shapefile or GTFS feed, or any one file that we read. */
export async function* readArchive(
  file: InputFile,
  options: ReadOptions,
  read: Reader,
): AsyncIterable<Batch> {
  if (file.isInArchive)
    throw new Refusal('invalid', 'it is an archive inside an archive: unzip the outer one');
  const whole = file.path ? undefined : await wholeBytes(file);
  const zip = await (whole
    ? fromBufferPromise(whole)
    : openPromise(file.path as string, { autoClose: false }));
  try {
    const archive = new Archive(zip, await entriesOf(zip), file);
    if (archive.names.includes('xl/workbook.xml')) {
      // The workbook's library unpacks it by itself, so the sizes that its members claim are proved first.
      for (const name of archive.names) for await (const _ of archive.member(name).bytes);
      const { readWorkbook } = await import('./workbook.ts');
      return yield* readWorkbook(whole ?? (await wholeBytes(file)), file, options);
    }
    refuseOtherArchive(archive.names);
    const kind = DATA.find((pattern) => archive.names.some((name) => pattern.test(name)));
    const names = archive.names.filter((name) => kind?.test(name));
    // A KMZ is one document, whose main file may link to the others.
    if (kind === KML && !file.layer) return yield* readKmz(archive, names, options, read);
    yield* read(
      archive.member(chooseLayer(file.layer ? archive.besides(names) : names, file.layer, 'file')),
      options,
    );
  } finally {
    zip.close();
  }
}

class Archive {
  readonly names: string[];
  readonly #zip: ZipFile;
  readonly #entries: Map<string, Entry>;
  readonly #file: InputFile;
  readonly #count: (bytes: number) => void;
  #unpackedBytes = 0;

  constructor(zip: ZipFile, entries: Entry[], file: InputFile) {
    this.#zip = zip;
    this.#entries = new Map(entries.map((entry) => [entry.fileName, entry]));
    this.#file = file;
    this.#count = unpackedCounter(file);
    this.names = [...this.#entries.keys()].filter((name) => !NOT_A_FILE.test(name));
  }

  /** These names, and those of the members that are no companions of theirs. */
  besides(names: string[]): string[] {
    const stems = new Set(names.map(stemOf));
    return [...names, ...this.names.filter((name) => !stems.has(stemOf(name)))];
  }

  member(name: string): InputFile {
    const beside = async (extension: string): Promise<Buffer | undefined> => {
      const found = this.names.find((other) => other.toLowerCase() === `${stemOf(name)}.${extension}`);
      return found === undefined ? undefined : wholeBytes(this.member(found));
    };
    const bytes = this.#bytesOf(this.#entries.get(name) as Entry);
    return { ...this.#file, bytes, beside, path: undefined, layer: undefined, isInArchive: true };
  }

  /** The library stops a member that unpacks to more than it claims. */
  async *#bytesOf(entry: Entry): AsyncIterable<Buffer> {
    if (entry.isEncrypted()) throw new Refusal('invalid', 'it has a password: unzip it first');
    this.#count(entry.uncompressedSize);
    this.#unpackedBytes += entry.uncompressedSize;
    const { packingRatio, zipFreeBytes } = FILE_LIMITS;
    if (this.#unpackedBytes > zipFreeBytes + this.#zip.fileSize * packingRatio) {
      const message = `it unpacks to over ${packingRatio} times its size: if it is real data, unzip it first`;
      throw new Refusal('too-large', message);
    }
    let crc = 0;
    for await (const bytes of await this.#zip.openReadStreamPromise(entry)) {
      crc = crc32(bytes, crc);
      yield bytes;
    }
    if (crc !== entry.crc32) throw new Error(`the checksum of ${entry.fileName} is wrong`);
  }
}

async function entriesOf(zip: ZipFile): Promise<Entry[]> {
  if (zip.entryCount > FILE_LIMITS.archiveMembers) {
    const limit = FILE_LIMITS.archiveMembers.toLocaleString('en-US');
    throw new Refusal('too-large', `it holds over ${limit} files: unzip it, and give the one with the data`);
  }
  const entries: Entry[] = [];
  for await (const entry of zip.eachEntry()) entries.push(entry);
  return entries;
}

async function* readKmz(
  archive: Archive,
  names: string[],
  options: ReadOptions,
  read: Reader,
): AsyncIterable<Batch> {
  for (const name of names) {
    for await (const batch of read(archive.member(name), { ...options, kmlFilesInArchive: names }))
      yield names.length > 1 ? { ...batch, unit: `${name}, ${batch.unit}` } : batch;
  }
}

function stemOf(name: string): string {
  return name.replace(/\.\w+$/, '').toLowerCase();
}
