import type { PageQuery } from '../../../schemas/query.ts';
import { compareIds } from '../../collections/sorted-ids.ts';
import { PagePicker } from '../../search/page-picker.ts';
import { pageSize, readCursor } from '../../search/paging.ts';

/** A lower rank comes first, whatever its name. */
export type NameKey = [rank: number, name: string, id: string];

/** "Bus 9" comes before "Bus 10", and case and accents make no difference. */
const collator = new Intl.Collator('en', { numeric: true, sensitivity: 'base' });

export function readNameCursor({ cursor }: PageQuery): NameKey | undefined {
  return readCursor(cursor, ['number', 'string', 'string']) as NameKey | undefined;
}

export function pickerByName<Item>(query: PageQuery): PagePicker<Item, NameKey> {
  return new PagePicker(
    pageSize(query),
    readNameCursor(query),
    (a, b) => a[0] - b[0] || collator.compare(a[1], b[1]) || compareIds(a[2], b[2]),
  );
}

/** A thousand names may hold "Bus 1", so the one that is just that must come first. */
export function isExactly(q: string | undefined, id: string, name = id): boolean {
  return q !== undefined && (q.trim() === id || collator.compare(q.trim(), name) === 0);
}
