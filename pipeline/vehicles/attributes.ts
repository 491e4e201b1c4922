import { LIMITS } from '../../schemas/limits.ts';

/** Past this much JSON, the attributes that a vehicle set longest ago give way to its new ones. */
export const MAX_ATTRIBUTES_LENGTH = 2 * LIMITS.attributesBytes;
const MAX_REMEMBERED_TEXTS = 4096;
const MAX_REMEMBERED_LENGTH = 1024 * 1024;

type Values = Readonly<Record<string, unknown>>;

/** A vehicle's attributes. It never changes, so vehicles that say the same share one. */
export interface Attributes {
  /** Undefined if there are none. */
  readonly values: Values | undefined;
  /** `values` as JSON. */
  readonly text: string;
  /** What the position that led here said: saying it again changes nothing. */
  readonly lastChange: string;
}

interface Update {
  /** With the nulls that remove attributes. */
  values: Values;
  /** The result for a vehicle that has no other attributes. */
  alone: Attributes;
  /** Results for vehicles that do, by the text of what they had. */
  merged?: Map<string, Attributes>;
}

/** Merges positions' attributes into vehicles'. It remembers recent results, since a fleet repeats itself. */
export class AttributeMerger {
  readonly #changes = new Map<string, Update>();
  #rememberedTexts = 0;
  #rememberedLength = 0;

  /** `changeText` is a position's attributes as JSON, or '' for none. */
  merge(held: Attributes | undefined, changeText: string): Attributes | undefined {
    if (changeText === '' || changeText === held?.lastChange) return held;
    const change = this.#changes.get(changeText) ?? this.#read(changeText);
    if (!held?.values || namesAll(change.values, held.values)) return change.alone;
    let merged = change.merged?.get(held.text);
    if (!merged) {
      const older = Object.entries(held.values).filter(([name]) => !Object.hasOwn(change.values, name));
      merged = gather([...older, ...Object.entries(change.alone.values ?? {})], changeText);
      change.merged ??= new Map();
      change.merged.set(held.text, merged);
      this.#makeRoom(held.text.length + merged.text.length);
    }
    return merged;
  }

  #read(text: string): Update {
    const values: Values = JSON.parse(text);
    const all = Object.values(values);
    const isPlain = all.length > 0 && !all.includes(null);
    const alone = isPlain ? { values, text, lastChange: text } : gather(Object.entries(values), text);
    const change = { values, alone };
    this.#makeRoom(text.length);
    this.#changes.set(text, change);
    return change;
  }

  #makeRoom(length: number): void {
    this.#rememberedLength += length;
    if (++this.#rememberedTexts <= MAX_REMEMBERED_TEXTS && this.#rememberedLength <= MAX_REMEMBERED_LENGTH)
      return;
    this.#changes.clear();
    this.#rememberedTexts = 0;
    this.#rememberedLength = 0;
  }
}

function namesAll(change: Values, held: Values): boolean {
  for (const name in held) if (!Object.hasOwn(change, name)) return false;
  return true;
}

/** Takes the oldest first. */
function gather(entries: [string, unknown][], lastChange: string): Attributes {
  const kept = entries.filter(([, value]) => value !== null);
  const values = Object.fromEntries(kept);
  const text = JSON.stringify(values);
  let excess = text.length - MAX_ATTRIBUTES_LENGTH;
  if (excess <= 0) return { values: kept.length > 0 ? values : undefined, text, lastChange };
  let dropped = 0;
  // An entry as a JSON array is one character longer than as a member with its comma.
  while (excess > 0) excess -= JSON.stringify(kept[dropped++]).length - 1;
  return gather(kept.slice(dropped), lastChange);
}
