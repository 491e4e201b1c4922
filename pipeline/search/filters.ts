import type { TimeQuery } from '../../schemas/query.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { readTime } from '../text/time.ts';
import { show } from '../text/values.ts';

/** After a name, it says that the name and the value are meant just as they are written. */
const LITERAL = '[eq]';
/** A query is split at its first "=", so `battery<20`, `battery!=3` and `battery[lt]=20` all spoil the name. */
const OPERATOR_IN_NAME = /[<>=≤≥≠]|[!~^*\s]$|\S\[[^\]]*\]$|\[[lg]te?\]$|(\.|:|__)\$?(lte?|gte?|ne|in)$/;
/** As in `battery=<20`, `battery==20` and `battery=lt.20`. */
const OPERATOR_IN_VALUE = /^=|^([<>≤≥≠]=?|<>|!=?|(lte?|gte?|neq?)[.:])\s*-?\.?\d/;

export interface TimeRange {
  fromMs?: number;
  toMs?: number;
}

export function readTimeRange({ from, to }: TimeQuery, timeZone: string): TimeRange {
  const [fromMs, toMs] = [readQueryTime(from, timeZone, 'from'), readQueryTime(to, timeZone, 'to')];
  if (fromMs !== undefined && toMs !== undefined && fromMs > toMs) {
    throw new Refusal('invalid', 'from is after to: swap them.', 'from');
  }
  return { fromMs, toMs };
}

/**
 * The parameters named `PREFIX.NAME`, by their names. One that looks like anything but a test for equality is
 * refused, since taking it for one would give an empty list.
 */
export function namedFilters(query: object, prefix: 'attr' | 'prop'): Map<string, string> {
  const filters = new Map<string, string>();
  for (const [parameter, value] of Object.entries(query)) {
    if (!parameter.startsWith(`${prefix}.`)) continue;
    const isLiteral = parameter.endsWith(LITERAL);
    const name = parameter.slice(prefix.length + 1, isLiteral ? -LITERAL.length : undefined);
    const refuse = (cause: string): never => {
      const filter = show(value === '' ? parameter : `${parameter}=${value}`);
      throw new Refusal('invalid', `The filter ${filter} ${cause}`, parameter.slice(0, 100));
    };
    const usage = `Write ${prefix}.NAME=VALUE, or ${prefix}.NAME${LITERAL}=VALUE to match just what you wrote.`;
    if (name === '') refuse(`has no name. Write ${prefix}.NAME=VALUE.`);
    if (filters.has(name)) refuse('repeats a name: give it once.');
    if (!isLiteral && (OPERATOR_IN_NAME.test(name) || OPERATOR_IN_VALUE.test(value))) {
      refuse(`looks like a comparison, but only equality can be tested. ${usage}`);
    }
    if (!isLiteral && value === '') refuse(`has no value. ${usage}`);
    filters.set(name, value);
  }
  return filters;
}

function readQueryTime(text: string | undefined, timeZone: string, field: string): number | undefined {
  // A "+" that was not escaped in the URL arrives as a space.
  return text === undefined
    ? undefined
    : readTime(text.replace(/(T[\d:.]+) (\d\d:?\d\d)$/, '$1+$2'), timeZone, field);
}
