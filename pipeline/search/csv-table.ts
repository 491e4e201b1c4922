import type { TObject, TSchema } from 'typebox';
import { fenceDisplayName } from '../../schemas/names.ts';
import { type Cell, writeCsvLine, writeCsvLines } from '../text/write-csv.ts';

type Item = Record<string, unknown>;
type NameOf = (vehicleId: string) => string | undefined;

interface Column {
  name: string;
  valueIn(item: Item): unknown;
}

/** A list's items as CSV. The columns are the fields of the items' schema, and each vehicle also gets its name. */
export class CsvTable {
  readonly #columns: Column[];

  constructor(schema: TObject, nameOf: NameOf) {
    const hasNames = 'vehicleName' in schema.properties || 'name' in schema.properties;
    this.#columns = columnsOf(schema).flatMap((column): Column[] => {
      const { name } = column;
      const valueIn = (item: Item): unknown =>
        item.fenceId &&
        fenceDisplayName({ id: item.fenceId as string, name: item.fenceName as string }, nameOf);
      if (name === 'fenceName') return [{ name, valueIn }];
      if (name !== 'vehicleId' || hasNames) return [column];
      return [
        column,
        { name: 'vehicleName', valueIn: ({ vehicleId }) => vehicleId && nameOf(vehicleId as string) },
      ];
    });
  }

  get header(): string {
    return writeCsvLine(this.#columns.map(({ name }) => name));
  }

  lines(items: readonly object[]): Promise<string> {
    return writeCsvLines(items, (item) => this.#columns.map(({ valueIn }) => cellOf(valueIn(item as Item))));
  }
}

/** An object with known fields gives a column for each, such as `center.latitude`. */
function columnsOf({ properties }: TObject): Column[] {
  return Object.entries(properties).flatMap(([name, schema]): Column[] => {
    const inner = fieldsOf(schema);
    if (!inner) return [{ name, valueIn: (item) => item[name] }];
    return columnsOf(inner).map((column) => ({
      name: `${name}.${column.name}`,
      valueIn: (item) => item[name] && column.valueIn(item[name] as Item),
    }));
  });
}

/** The schema as an object with known fields, if it is one or null. */
function fieldsOf(schema: TSchema): TObject | undefined {
  const choices = ((schema as { anyOf?: TObject[] }).anyOf ?? [schema as TObject]).filter(
    ({ type }) => (type as string) !== 'null',
  );
  return choices.length === 1 && Object.keys(choices[0].properties ?? {}).length > 0 ? choices[0] : undefined;
}

/** A list, or an object of the user's, takes one cell as JSON. */
function cellOf(value: unknown): Cell {
  return typeof value === 'string' || typeof value === 'number' ? value : JSON.stringify(value ?? undefined);
}
