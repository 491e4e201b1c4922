import type { Comparison, Scalar, Where } from '../../../schemas/fence.ts';

export const OPERATORS = { is: 'is', in: 'is one of', lt: '<', lte: '≤', gt: '>', gte: '≥' };

/** One test of one attribute: a line of the form. A fence's `where` files them by attribute. */
export interface Condition {
  attribute: string;
  operator: keyof typeof OPERATORS;
  /** As it is stored until the user types over it, so that an edit elsewhere changes neither its type nor its commas. */
  operand: Scalar | Scalar[];
}

export function conditionsOf(where: Where = {}): Condition[] {
  return Object.entries(where).flatMap(([attribute, wanted]) =>
    Object.entries(typeof wanted === 'object' ? wanted : { is: wanted }).map(
      ([operator, operand]) => ({ attribute, operator, operand }) as Condition,
    ),
  );
}

export function whereOf(conditions: Condition[]): Where | undefined {
  const attributes = [...new Set(conditions.map(({ attribute }) => attribute))];
  const entries = attributes.map((name): [string, Scalar | Comparison] => {
    const own = conditions.filter(({ attribute }) => attribute === name);
    if (own.length === 1 && own[0].operator === 'is') return [name, own[0].operand as Scalar];
    return [name, Object.fromEntries(own.map(comparisonOf))];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** Whether an earlier condition takes the same place in `where`, so that one of the two would be lost. */
export function isRepeated(conditions: Condition[], index: number): boolean {
  const placeOf = (condition: Condition): string => `${comparisonOf(condition)[0]} ${condition.attribute}`;
  return conditions.slice(0, index).some((earlier) => placeOf(earlier) === placeOf(conditions[index]));
}

export function operandText({ operand }: Condition): string {
  return [operand].flat().join(', ');
}

function comparisonOf({ operator, operand }: Condition): [string, Scalar | Scalar[]] {
  if (operator === 'is') return ['in', [operand].flat()];
  if (operator !== 'in' || Array.isArray(operand)) return [operator, operand];
  return [
    'in',
    String(operand)
      .split(',')
      .flatMap((choice) => choice.trim() || []),
  ];
}
