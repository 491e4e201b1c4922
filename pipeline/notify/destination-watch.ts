import type { Fence } from '../../schemas/fence.ts';
import type { Catalogue } from '../fences/catalogue.ts';
import { writeFenceLabel } from '../stream/blocks/fence-label.ts';
import { LabelSieve } from './label-sieve.ts';

export interface DestinationWatch {
  sinceMs: number;
  /** Every fence that has had destinations since then. */
  fences: LabelSieve;
}

const watches = new WeakMap<Catalogue, DestinationWatch>();

/** Follows which fences have destinations. It begins at the first call and lasts as long as the catalogue. */
export function watchDestinations(catalogue: Catalogue): DestinationWatch {
  const known = watches.get(catalogue);
  if (known) return known;
  const watch = { sinceMs: Date.now(), fences: new LabelSieve() };
  const note = (fence: Fence | undefined): void => {
    if (fence?.notify?.length) watch.fences.add(writeFenceLabel(fence));
  };
  if (catalogue.hasDestinations) for (const { definition } of catalogue.fences()) note(definition);
  catalogue.onChange(({ after }) => note(after?.definition));
  watches.set(catalogue, watch);
  return watch;
}
