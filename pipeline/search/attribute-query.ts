import { BOUNDS, type Comparison } from '../../schemas/fence.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { show, toNumber } from '../text/values.ts';
import { type AttributeFilter, attributeFilter } from './attribute-match.ts';

/** `[eq]` says that the name and the value are meant just as they are written. */
const OPERATOR = new RegExp(`\\[(eq|in|${BOUNDS.join('|')})\\]$`);
/** A query is split at its first "=", so `battery<20`, `battery!=3` and `battery[ne]=20` all spoil the name. */
const OPERATOR_IN_NAME = /[<>=≤≥≠]|[!~^*\s]$|\S\[[^\]]*\]$|(\.|:|__)\$?(lte?|gte?|ne|in)$/;
/** As in `battery=<20`, `battery==20` and `battery=lt.20`. */
const OPERATOR_IN_VALUE = /^=|^([<>≤≥≠]=?|<>|!=?|(lte?|gte?|neq?)[.:])\s*-?\.?\d/;

/**
 * Reads the parameters named `PREFIX.NAME` and `PREFIX.NAME[OPERATOR]`. A comparison that is written in another way is
 * refused, since taking it for a test of equality would give an empty list.
 */
export function readAttributeQuery(query: object, prefix: 'attr' | 'prop'): AttributeFilter {
  const where = new Map<string, Comparison>();
  for (const [parameter, value] of Object.entries<string>(query as Record<string, string>)) {
    if (!parameter.startsWith(`${prefix}.`)) continue;
    const operator = OPERATOR.exec(parameter)?.[1];
    const name = parameter.slice(prefix.length + 1).replace(OPERATOR, '');
    const refuse = (cause: string): never => {
      const filter = show(value === '' ? parameter : `${parameter}=${value}`);
      throw new Refusal('invalid', `The filter ${filter} ${cause}`, parameter.slice(0, 100));
    };
    const literally = `${prefix}.NAME[eq]=VALUE to match just what you wrote.`;
    if (name === '') refuse(`has no name. Write ${prefix}.NAME=VALUE.`);
    const isMiswritten = operator
      ? operator !== 'eq' && name.endsWith(' ')
      : OPERATOR_IN_NAME.test(name) || OPERATOR_IN_VALUE.test(value);
    if (isMiswritten) {
      const usage = `Write ${prefix}.NAME[lt]=20, with ${BOUNDS.join(', ')} or in`;
      refuse(`looks like a comparison. ${usage}, or ${literally}`);
    }
    if (operator !== 'eq' && value === '') refuse(`has no value. Give one, or write ${literally}`);
    const comparison = where.get(name) ?? {};
    const bound = BOUNDS.find((known) => known === operator);
    if (bound && !Number.isFinite(toNumber(value))) refuse('needs a number to compare with.');
    if (!bound && comparison.in) refuse('repeats a name: give it once.');
    if (bound) comparison[bound] = toNumber(value);
    else comparison.in = operator === 'in' ? value.split(',') : [value];
    where.set(name, comparison);
  }
  return attributeFilter(Object.fromEntries(where));
}
