import type { Fence } from '../../schemas/fence.ts';
import { writeFenceLabel } from '../../schemas/records/fence-label.ts';
import { hashText } from '../collections/text-hash.ts';
import type { Catalogue } from '../fences/catalogue.ts';

const SLOTS = 2 ** 20;
const filters = new WeakMap<Catalogue, FenceBloomFilter>();

/**
 * The fences that have had destinations since the first call. Most fences have none, and this lets their alerts be
 * passed over without parsing their labels.
 */
export function fencesWithDestinations(catalogue: Catalogue): FenceBloomFilter {
  const known = filters.get(catalogue);
  if (known) return known;
  const filter = new FenceBloomFilter();
  const add = (fence: Fence | undefined): void => {
    if (fence?.notify?.length) filter.add(writeFenceLabel(fence));
  };
  if (catalogue.hasDestinations) for (const { definition } of catalogue.fences()) add(definition);
  catalogue.onChange(({ after }) => add(after?.definition));
  filters.set(catalogue, filter);
  return filter;
}

/** A Bloom filter with one hash. It may take a few other fences for members, but it never misses a member. */
export class FenceBloomFilter {
  readonly createdAtMs = Date.now();
  readonly #slots = new Uint8Array(SLOTS);

  add(label: string): void {
    this.#slots[slotOf(label)] = 1;
  }

  mayHold(label: string): boolean {
    return this.#slots[slotOf(label)] === 1;
  }
}

/** A label is a JSON array that starts with the owner and the id. Only those are hashed, so an edit keeps the slot. */
function slotOf(label: string): number {
  const end = label.indexOf('",', label.indexOf('",') + 2);
  return hashText(label, 0, end) & (SLOTS - 1);
}
