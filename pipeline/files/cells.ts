import type { Mapping, Source } from '../../schemas/mapping.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { mapSources } from '../positions/mapping.ts';
import { plainName } from '../text/field-names.ts';
import { show, typedCell } from '../text/values.ts';

const MAX_NAMES_SHOWN = 15;

/** A vehicle's id from a cell. Programs that take ids for numbers write 12 as 12.0. */
export function idCell(cell: string): string {
  return cell.endsWith('.0') && /^\d+\.0$/.test(cell) ? cell.slice(0, -2) : cell;
}

/** A typed value as a table's cell. */
export function cellText(value: unknown): string {
  if (typeof value === 'string') return value;
  if (value === null || value === undefined || Number.isNaN(value)) return '';
  if (value instanceof Date) return value.toJSON() ?? '';
  if (typeof value === 'object')
    return JSON.stringify(value, (_, inner) =>
      typeof inner === 'bigint' ? typedCell(String(inner)) : inner,
    );
  const text = String(value);
  // In a cell, 1.609 could be over a thousand.
  return text.at(-4) === '.' && text.length <= 7 ? `${text}0` : text;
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

function columnNamed(name: string, header: string[]): number {
  return header.includes(name) ? header.indexOf(name) : header.map(plainName).indexOf(plainName(name));
}

export function describeColumns(header: string[]): string {
  if (header.every((name) => name === '')) return `the file has ${header.length} columns and no header`;
  const more = header.length > MAX_NAMES_SHOWN ? ', …' : '';
  return `the file's columns are ${header.slice(0, MAX_NAMES_SHOWN).map(show).join(', ')}${more}`;
}
