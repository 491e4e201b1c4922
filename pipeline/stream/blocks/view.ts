import type { Row } from '../../../schemas/records/columns.ts';
import type { RecordType } from '../../../schemas/records/record.ts';
import type { Point } from '../../geo/box.ts';
import { isoTime } from '../../text/iso-text.ts';

/** Gives the function from a row to its JSON, as users see it. */
export function viewOf<OwnRow extends Row, Item>(record: RecordType<OwnRow, Item>): (row: OwnRow) => Item {
  const fields = Object.entries(record.fields)
    .filter(([, field]) => !field.isIndexOnly)
    .map(([name, { type, value }]) => ({ name, type, value }));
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
