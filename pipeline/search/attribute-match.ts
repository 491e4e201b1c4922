import type { Scalar, Where } from '../../schemas/fence.ts';
import { toNumber, typedCell } from '../text/values.ts';

/** What one attribute must be. Every part that is given must hold, and the bounds take text that spells a number. */
export interface Condition {
  name: string;
  /** Each value, both as text and as the number or truth that it spells. */
  oneOf?: ReadonlySet<Scalar>;
  lt?: number;
  lte?: number;
  gt?: number;
  gte?: number;
}

export type AttributeFilter = readonly Condition[];

/** Looks at top-level attributes only. One that is missing, or is an object or a list, meets no condition. */
export function matchesFilter(
  attributes: Readonly<Record<string, unknown>> | undefined,
  filter: AttributeFilter,
): boolean {
  for (const condition of filter) {
    const { name } = condition;
    if (!attributes || !Object.hasOwn(attributes, name) || !meets(attributes[name], condition)) return false;
  }
  return true;
}

/** Takes a fence's `where`, or a search's parameters put in that form. */
export function attributeFilter(where: Where): AttributeFilter {
  return Object.entries(where).map(([name, wanted]): Condition => {
    const { in: values, ...bounds } = typeof wanted === 'object' ? wanted : { in: [wanted] };
    return { name, ...bounds, ...(values && { oneOf: new Set(values.flatMap(spellingsOf)) }) };
  });
}

/** One tracker sends 7 and another "7", and a query has only text. Two texts must be the same: "007" is not "7". */
function spellingsOf(value: Scalar): Scalar[] {
  if (typeof value !== 'string') return [value, String(value)];
  return [value, String(Number(value)) === value ? Number(value) : typedCell(value)];
}

function meets(value: unknown, { oneOf, lt, lte, gt, gte }: Condition): boolean {
  if (oneOf && !oneOf.has(value as Scalar)) return false;
  if ((lt ?? lte ?? gt ?? gte) === undefined) return true;
  const number = toNumber(value);
  return (
    number < (lt ?? Infinity) &&
    number <= (lte ?? Infinity) &&
    number > (gt ?? -Infinity) &&
    number >= (gte ?? -Infinity)
  );
}
