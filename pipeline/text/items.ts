import { LIMITS } from '../../schemas/limits.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { Pacer } from '../concurrency/pacer.ts';

const STEPS_PER_ITEM = 20;

/** Reads all of a request's items or none: a refusal names the item at fault by its place. */
export async function readItems<Item>(
  values: readonly unknown[],
  noun: string,
  read: (value: unknown) => Item,
): Promise<Item[]> {
  if (values.length === 0) throw new Refusal('invalid', `The request holds no ${noun}.`);
  if (values.length > LIMITS.itemsPerRequest) {
    throw new Refusal(
      'too-large',
      `A request may hold ${LIMITS.itemsPerRequest} ${noun}s. Send them in parts.`,
    );
  }
  const items: Item[] = [];
  const pacer = new Pacer();
  for (const [index, value] of values.entries()) {
    if (pacer.isDue(STEPS_PER_ITEM)) await pacer.pause();
    try {
      items.push(read(value));
    } catch (error) {
      if (!(error instanceof Refusal) || values.length === 1) throw error;
      const field = [index, error.field ?? []].flat().join('.');
      throw new Refusal(
        error.kind,
        `The ${noun} at index ${index}: ${error.message} (nothing was saved)`,
        field,
      );
    }
  }
  return items;
}
