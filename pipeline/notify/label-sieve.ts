import { hashText } from '../collections/text-hash.ts';

const SLOTS = 2 ** 20;

/**
 * A set of fences that is asked by label, in a fraction of the time that parsing one takes. It knows every version of
 * a fence that was added, and may take a few others for members.
 */
export class LabelSieve {
  readonly #slots = new Uint8Array(SLOTS);

  add(label: string): void {
    this.#slots[slotOf(label)] = 1;
  }

  mayHold(label: string): boolean {
    return this.#slots[slotOf(label)] === 1;
  }
}

/** A label is a JSON array that starts with the owner and the id, so this hashes no more than those two. */
function slotOf(label: string): number {
  const end = label.indexOf('",', label.indexOf('",') + 2);
  return hashText(label, 0, end) & (SLOTS - 1);
}
