import { parse } from 'node:path';
import { loadMapping } from '../app/load-mapping.ts';
import type { FenceFileOptions } from '../files/fence-file.ts';
import { FENCE_MAPPING_FIELDS } from '../files/fence-mapping.ts';
import { type PositionFile, type PositionFileOptions, readPositionFile } from '../files/position-file.ts';
import { type RecordsFile, readRecordsFile } from '../files/records-file.ts';
import type { SetAside } from '../files/set-aside.ts';
import type { PositionReaderOptions } from '../positions/position-reader.ts';
import type { FenceOptions, PositionOptions } from './file-options.ts';
import { withFile } from './open-file.ts';
import { placeConverter } from './projection.ts';

/** Reads a file of positions, and tells the user what was not read as a position. */
export async function loadPositions(
  path: string,
  options: PositionOptions,
  needs: Pick<PositionFileOptions, 'needsTimes' | 'keepsAttributes'>,
): Promise<PositionFile> {
  const reading = { ...(await positionReading(options)), ...needs, fileName: nameOfFile(path) };
  const file = await withFile(path, options, (input) => readPositionFile(input, reading));
  for (const sentence of file.notes) note(`${path}: ${sentence}`);
  if (file.signsOfLife > 0) {
    note(
      `${path}: took ${counted(file.signsOfLife, 'record')} with no usable fix as a sign of life, which moves nothing.`,
    );
  }
  reportSetAside(path, 'rejected', file.rejected);
  return file;
}

async function positionReading(options: PositionOptions): Promise<PositionReaderOptions> {
  return {
    receivedAtMs: Date.now(),
    timeZone: options.timeZone,
    mapping: options.mapping === undefined ? undefined : loadMapping(options.mapping),
    defaultVehicleId: options.vehicle,
    dateOrder: options.dateOrder,
    speedUnit: options.speedUnit,
    convertPlace: await placeConverter(options.swapAxes, options.projection),
  };
}

/** Gives `read` the records of a file of fences or vehicles. A refusal names the file. */
export function withRecordsFile<Result>(
  path: string,
  options: FenceOptions,
  read: (file: RecordsFile) => Promise<Result>,
): Promise<Result> {
  const mapping =
    options.mapping === undefined ? undefined : loadMapping(options.mapping, FENCE_MAPPING_FIELDS);
  return withFile(path, options, async (input) => read(await readRecordsFile(input, { mapping, warn })));
}

function warn(warning: string): void {
  note(`Warning: ${warning}`);
}

export async function fenceReading(options: FenceOptions): Promise<FenceFileOptions> {
  return {
    timeZone: options.timeZone,
    radiusMeters: options.radius,
    marginMeters: options.margin,
    idField: options.idField,
    nameField: options.nameField,
    plainFields: options.plainFields?.split(','),
    warn,
    ignoresIds: !options.ids,
    skipsInvalid: options.skipInvalid,
    convertPlace: await placeConverter(options.swapAxes, options.projection),
  };
}

/** Without its folder and extension. */
export function nameOfFile(path: string): string {
  return path === '-' ? 'stdin' : parse(path.replace(/\.gz$/i, '')).name;
}

/** `verb` says what became of them: "rejected", "skipped". */
export function reportSetAside(path: string, verb: string, setAside: SetAside): void {
  if (setAside.count > 0)
    note(`${path}: ${verb} ${counted(setAside.count, 'record')}:\n${setAside.describe()}`);
}

export function note(line: string): void {
  process.stderr.write(`${line}\n`);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}
