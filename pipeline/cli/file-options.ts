import { type Command, InvalidArgumentError, Option } from 'commander';
import { KMH_PER, type SpeedUnit } from '../text/field-names.ts';
import { DATE_ORDERS, type DateOrder } from '../text/spelled-time.ts';
import { isTimeZone } from '../text/time-zones.ts';
import { toNumber } from '../text/values.ts';

export interface FileOptions {
  timeZone: string;
  encoding: string;
  dryRun?: boolean;
}

export interface PlaceOptions {
  swapAxes?: boolean;
  projection?: string;
  layer?: string;
}

export interface PositionOptions extends FileOptions, PlaceOptions {
  mapping?: string;
  dateOrder?: DateOrder;
  speedUnit?: SpeedUnit;
  vehicle?: string;
}

export interface FenceOptions extends FileOptions, PlaceOptions {
  mapping?: string;
  radius?: number;
  margin?: number;
  idField?: string;
  nameField?: string;
  plainFields?: string;
  ids: boolean;
  skipInvalid?: boolean;
}

export function addFileOptions(command: Command): Command {
  return command
    .addOption(timeZoneOption())
    .option(
      '--encoding <name>',
      'of text that is not UTF-8, such as windows-1252 or utf-16le',
      encoding,
      'utf-8',
    )
    .option('--dry-run', 'show how the first records are read, and do nothing else');
}

/** `subject` says which file they apply to. A `prefix` tells them apart where a command reads two. */
function addPlaceOptions(command: Command, subject: string, prefix = ''): Command {
  return command
    .option(`--${prefix}swap-axes`, `${subject} have latitude and longitude the wrong way round`)
    .option(
      `--${prefix}projection <system>`,
      `${subject} are not in degrees: an EPSG code, PROJ string or .prj file`,
    )
    .option(
      `--${prefix}layer <name>`,
      `the sheet, layer or zipped file that holds ${subject}, if there are several`,
    );
}

export function addPositionOptions(command: Command): Command {
  const dateOrder = new Option('--date-order <order>', 'how to read a date such as 03/04/2026 or 260504');
  const speedUnit = new Option(
    '--speed-unit <unit>',
    'of a speed that states none (default: kmh, or that of a known layout)',
  );
  return addPlaceOptions(command, 'the positions')
    .addOption(mappingOption())
    .addOption(dateOrder.choices(DATE_ORDERS))
    .addOption(speedUnit.choices(Object.keys(KMH_PER)))
    .option(
      '--vehicle <id>',
      "the vehicle of positions that name none (default for a track: the file's name)",
    );
}

export function addFenceOptions(command: Command, prefix = ''): Command {
  return addPlaceOptions(command, 'the fences', prefix)
    .option(`--${prefix}mapping <file>`, "where each of a fence's fields is found: a JSON file")
    .option('--radius <metres>', 'for points, lines and tethers that have none', metres)
    .option('--margin <metres>', "sets every fence's marginMeters", metres)
    .option('--id-field <name>', "the property or column that holds each fence's id")
    .option('--name-field <name>', "the property or column that holds each fence's name")
    .option('--plain-fields <names>', 'columns or properties that are not settings, with commas')
    .option('--no-ids', 'pass over the ids in the file')
    .option('--skip-invalid', 'leave out records that cannot be read, where one would refuse the file');
}

export function timeZoneOption(): Option {
  return new Option('--time-zone <zone>', 'the zone of times that name none, such as America/Chicago')
    .env('FENCELINE_TIME_ZONE')
    .default('UTC')
    .argParser(timeZone);
}

export function mappingOption(): Option {
  return new Option('--mapping <file>', 'where each field is found: a JSON file').env('FENCELINE_MAPPING');
}

function metres(text: string): number {
  const value = text.includes(',') ? Number.NaN : toNumber(text);
  if (value >= 0 && Number.isFinite(value)) return value;
  throw new InvalidArgumentError('It must be a number of metres, such as 100.');
}

function timeZone(name: string): string {
  if (isTimeZone(name)) return name;
  throw new InvalidArgumentError('It must be a time zone, such as America/Chicago or UTC.');
}

function encoding(name: string): string {
  try {
    return new TextDecoder(name).encoding;
  } catch {
    throw new InvalidArgumentError('It must be an encoding, such as windows-1252 or utf-16le.');
  }
}
