import type { Mapping, Source } from '../../schemas/mapping.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { plainName } from '../text/field-names.ts';
import { isObject, show, toNumber } from '../text/values.ts';

const MAX_NAMES_SHOWN = 15;

/** A cell as the JSON value that it spells. Codes such as 007, and numbers too long to keep, stay text. */
export function typedCell(cell: string): string | number | boolean {
  if (/^(true|false)$/i.test(cell)) return cell.length === 4;
  return cell.length <= 15 && /^-?(0|[1-9]\d*)(\.\d+)?$/.test(cell) ? toNumber(cell) : cell;
}

/** A vehicle's id from a cell. Programs that take ids for numbers write 12 as 12.0. */
export function idCell(cell: string): string {
  return cell.endsWith('.0') && /^\d+\.0$/.test(cell) ? cell.slice(0, -2) : cell;
}

/** A cell that lists several ids or tags. */
export function listCell(cell: string): string[] {
  const items = cell.split(/[,;|]/).map((item) => item.trim());
  return items.filter((item) => item !== '');
}

/** The same mapping, with each name replaced by its column's number. */
export function mappingByNumber(mapping: Mapping, header: string[]): Mapping {
  const byNumber = (source: Source): Source => {
    if (typeof source === 'object') {
      return 'from' in source ? { ...source, from: byNumber(source.from) as number } : source;
    }
    const column = typeof source === 'number' ? source - 1 : columnNamed(source, header);
    if (column >= 0 && column < header.length) return column + 1;
    throw new Refusal(
      'invalid',
      `the mapping names the column ${show(source)}, but ${describeColumns(header)}`,
    );
  };
  return mapSources(mapping, byNumber);
}

/** Every name and number that a mapping reads from. */
export function placesOf(mapping: Mapping): (string | number)[] {
  const places: (string | number)[] = [];
  mapSources(mapping, (source) => {
    if (typeof source !== 'object') places.push(source);
    else if ('from' in source) places.push(source.from);
    return source;
  });
  return places;
}

function columnNamed(name: string, header: string[]): number {
  return header.includes(name) ? header.indexOf(name) : header.map(plainName).indexOf(plainName(name));
}

export function describeColumns(header: string[]): string {
  if (header.every((name) => name === '')) return `the file has ${header.length} columns and no header`;
  const more = header.length > MAX_NAMES_SHOWN ? ', …' : '';
  return `the file's columns are ${header.slice(0, MAX_NAMES_SHOWN).map(show).join(', ')}${more}`;
}

function mapSources(sources: object, change: (source: Source) => Source, isNested = false): Mapping {
  const changed = Object.entries(sources).map(([field, source]) => [
    field,
    field === 'attributes' && !isNested && isObject(source)
      ? mapSources(source, change, true)
      : change(source),
  ]);
  return Object.fromEntries(changed);
}
