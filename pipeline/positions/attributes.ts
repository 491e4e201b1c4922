import { LIMITS } from '../../schemas/limits.ts';
import { parseJson, Unreadable } from '../text/json-text.ts';
import { withoutSecrets } from '../text/secrets.ts';
import {
  isBlank,
  isNestedDeeper,
  isObject,
  type JsonObject,
  typedCell,
  userDataText,
} from '../text/values.ts';
import type { FieldPlan } from './field-plan.ts';

export type Entry = [name: string, value: unknown];

/**
 * A position's attributes as JSON text, or '' for none: those that it states, its other fields, and the fields of ours
 * that could not be read. Undefined if those that it states are past the limits.
 */
export function attributesText(
  plan: FieldPlan,
  record: object,
  stated: JsonObject | undefined,
  unread: readonly Entry[],
): string | undefined {
  const renames = plan.layout?.renames;
  if (plan.others.length === 0 && unread.length === 0 && !renames) return stated ? textOf(stated) : '';
  const others: Entry[] = [];
  for (const [name, value] of unread) keep(others, name, value, plan.isRow);
  for (const { name, get } of plan.others) keep(others, name, get(record), plan.isRow);
  const own = renamed(stated ? Object.entries(stated) : [], renames);
  const named = renamed(others, renames);
  return textOf(Object.fromEntries([...named, ...own])) ?? textOfWhatFits(named, own);
}

/** The attributes that a record states: an object, or the JSON text of one. Undefined for anything else. */
export function statedAttributes(given: unknown, isRow: boolean): JsonObject | undefined {
  if (typeof given === 'string') {
    const parsed = parseJson(given);
    return isObject(parsed) && !(parsed instanceof Unreadable) ? parsed : undefined;
  }
  if (!isObject(given)) return undefined;
  if (!isRow) return given;
  // A mapping has gathered these from cells, which have no types.
  const filled = Object.entries(given).filter(([, cell]) => cell !== '');
  return Object.fromEntries(
    filled.map(([name, cell]) => [name, typeof cell === 'string' ? typedCell(cell) : cell]),
  );
}

function keep(entries: Entry[], name: string, given: unknown, isCell: boolean): void {
  const value = withoutSecrets(given);
  if (isBlank(value)) return;
  if (typeof value !== 'object') entries.push([name, isCell ? typedCell(String(value)) : value]);
  else if (!isNestedDeeper(value as object, LIMITS.nestingDepth - 1)) entries.push([name, value]);
}

/** The sender did not ask for its other fields to be kept, so the largest give way before the position does. */
function textOfWhatFits(others: Entry[], own: Entry[]): string | undefined {
  const ownText = textOf(Object.fromEntries(own));
  if (ownText === undefined) return undefined;
  let roomBytes = LIMITS.attributesBytes - Buffer.byteLength(ownText || '{}');
  const sized = others.map((entry) => ({ entry, bytes: Buffer.byteLength(JSON.stringify(entry)) }));
  const kept: Entry[] = [];
  for (const { entry, bytes } of sized.sort((a, b) => a.bytes - b.bytes)) {
    roomBytes -= bytes;
    if (roomBytes >= 0) kept.push(entry);
  }
  return textOf(Object.fromEntries([...kept, ...own]));
}

function renamed(entries: Entry[], renames: Record<string, string> | undefined): Entry[] {
  if (!renames) return entries;
  return entries.map(([name, value]) => [Object.hasOwn(renames, name) ? renames[name] : name, value]);
}

function textOf(attributes: JsonObject): string | undefined {
  const text = userDataText(attributes, LIMITS.attributesBytes);
  return text === '{}' ? '' : text;
}
