import type { Row } from '../../../schemas/records/columns.ts';
import type { Field } from '../../../schemas/records/fields.ts';
import type { RecordType } from '../../../schemas/records/record.ts';
import type { Point } from '../../geo/box.ts';
import { isoTime } from '../../text/iso-text.ts';

type Cells = Record<string, string | number | undefined>;

/** Gives the function from a row to its JSON, as users see it. */
export function viewOf<OwnRow extends Row, Item>(record: RecordType<OwnRow, Item>): (row: OwnRow) => Item {
  const fields = shownFields(record).map(([name, { type, value }]) => ({ name, type, value }));
  const showsId = 'id' in record.fields;
  return (row) => {
    const id = showsId ? record.id(row) : '';
    const item: Record<string, unknown> = {};
    for (const { name, type, value: valueIn } of fields) {
      const value = valueIn(row, id);
      if (value === undefined || Number.isNaN(value)) continue;
      if (type === 'place') {
        item.latitude = (value as Point).latitude;
        item.longitude = (value as Point).longitude;
      } else if (type === 'date' && value !== null) item[name] = isoTime(value as number);
      else if (type === 'userData') item[name] = JSON.parse(value as string);
      else item[name] = Array.isArray(value) ? [...value] : value;
    }
    return item as Item;
  };
}

/** Items as the columns and rows of a CSV file. A list or an object takes one cell, as JSON. */
export function tableOf<Item>(record: RecordType<Row, Item>, items: readonly Item[]): [string[], Cells[]] {
  const columns = shownFields(record).flatMap(([name, { type }]) =>
    type === 'place' ? ['latitude', 'longitude'] : name,
  );
  const cellOf = (value: unknown): Cells[string] =>
    typeof value === 'string' || typeof value === 'number' ? value : JSON.stringify(value ?? undefined);
  const rows = items.map((item) => columns.map((name) => [name, cellOf(item[name as keyof Item])]));
  return [columns, rows.map(Object.fromEntries)];
}

function shownFields<OwnRow extends Row>(record: RecordType<OwnRow>): [string, Field<OwnRow>][] {
  return Object.entries(record.fields).filter(([, field]) => !field.isIndexOnly);
}
