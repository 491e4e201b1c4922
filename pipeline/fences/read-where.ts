import { BOUNDS, type Where } from '../../schemas/fence.ts';
import { LIMITS } from '../../schemas/limits.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { isObject, type JsonObject, show, toNumber, userDataLimits, userDataText } from '../text/values.ts';

const EXAMPLE = '{"route":"7","battery":{"lt":20}}';
/** As in `"battery":"<20"`, which as a test for equality would never raise an alert. */
const COMPARISON_AS_TEXT = /^\s*([<>≤≥≠]=?|!=)\s*-?\.?\d/;

/** A checked copy of a fence's `where`, or undefined if it has no conditions. */
export function readWhere(value: unknown): Where | undefined {
  if (!isObject(value)) throw invalid('where', `must be an object such as ${EXAMPLE}, but is ${show(value)}`);
  if (!userDataText(value, LIMITS.attributesBytes))
    throw new Refusal('too-large', `where ${userDataLimits(LIMITS.attributesBytes)}`, 'where');
  const entries = Object.entries(value);
  if (entries.length > LIMITS.conditionsPerFilter)
    throw new Refusal('too-large', `where names over ${LIMITS.conditionsPerFilter} attributes`, 'where');
  const conditions = entries.map(([name, wanted]) => [name, readCondition(`where.${name}`, wanted)]);
  return conditions.length > 0 ? Object.fromEntries(conditions) : undefined;
}

function readCondition(field: string, wanted: unknown): unknown {
  if (Array.isArray(wanted)) return { in: readChoices(field, wanted) };
  if (typeof wanted === 'string' && COMPARISON_AS_TEXT.test(wanted)) {
    const mend = 'Write one as {"lt":20}, or {"in":[…]} to match just this text';
    throw invalid(field, `is ${show(wanted)}, which looks like a comparison. ${mend}`);
  }
  if (!isObject(wanted)) return readScalar(field, wanted);
  const operators = `${BOUNDS.join(', ')} or in`;
  const condition: JsonObject = {};
  for (const [operator, operand] of Object.entries(wanted)) {
    if (operator === 'in') condition.in = readChoices(`${field}.in`, operand);
    else if (!BOUNDS.some((bound) => bound === operator))
      throw invalid(field, `has ${show(operator)}, but takes only ${operators}`);
    else if (Number.isFinite(toNumber(operand))) condition[operator] = toNumber(operand);
    else throw invalid(`${field}.${operator}`, `must be a number, but is ${show(operand)}`);
  }
  if (Object.keys(condition).length === 0) throw invalid(field, `is empty: give ${operators}`);
  const {
    lt = Infinity,
    lte = Infinity,
    gt = -Infinity,
    gte = -Infinity,
  } = condition as Record<string, number>;
  if (Math.max(gt, gte) >= lt || gt >= lte || gte > lte)
    throw invalid(field, 'can match no number, since all its bounds must hold. For "or", make two fences');
  return condition;
}

function readChoices(field: string, values: unknown): unknown[] {
  if (!Array.isArray(values) || values.length === 0) throw invalid(field, 'must list at least one value');
  return values.map((value, index) => readScalar(`${field}.${index}`, value));
}

function readScalar(field: string, value: unknown): unknown {
  if (typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)) return value;
  throw invalid(field, `must be text, a number, true or false, but is ${show(value)}`);
}

function invalid(field: string, fault: string): Refusal {
  const shown = field.slice(0, 100);
  return new Refusal('invalid', `${shown} ${fault}`, shown);
}
