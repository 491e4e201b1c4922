import type { Fence } from '../../schemas/fence.ts';
import { writeFenceLabel } from '../blocks/fence-label.ts';
import type { Catalogue } from '../engine/catalogue.ts';
import type { Store } from '../ports/store.ts';
import { type FenceEdit, keepFormerDestinations, losesDestinations } from './former-destinations.ts';
import { LabelSieve } from './label-sieve.ts';

const watches = new WeakMap<Catalogue, DestinationWatch>();

/** The catalogue's one watch, which begins at the first call and lasts as long as the catalogue. */
export function watchDestinations(catalogue: Catalogue, store: Store): DestinationWatch {
  const watch = watches.get(catalogue) ?? new DestinationWatch(catalogue, store);
  watches.set(catalogue, watch);
  return watch;
}

/** Follows which fences have destinations, and keeps those that edits take away. */
export class DestinationWatch {
  readonly sinceMs = Date.now();
  /** Every fence that has had destinations since then. */
  readonly fences = new LabelSieve();
  /** When one last lost some, whether or not that is saved yet; 0 if none has. */
  lastLossMs = 0;
  readonly #store: Store;
  readonly #unsaved: FenceEdit[] = [];
  #saving = Promise.resolve();

  constructor(catalogue: Catalogue, store: Store) {
    this.#store = store;
    if (catalogue.hasDestinations) for (const { definition } of catalogue.fences()) this.#note(definition);
    catalogue.onChange(({ before, after }) => {
      const edit = { before: before?.definition, after: after?.definition };
      this.#note(edit.after);
      if (!losesDestinations(edit)) return;
      this.lastLossMs = Date.now();
      // What fails to be saved stays in the list, and is tried again by whoever needs it.
      if (this.#unsaved.push(edit) === 1) this.save().catch(() => {});
    });
  }

  /** Resolves once every loss so far is in the store. */
  save(): Promise<void> {
    const drain = async (): Promise<void> => {
      while (this.#unsaved.length > 0) {
        const count = this.#unsaved.length;
        await keepFormerDestinations(this.#store, this.#unsaved, this.lastLossMs);
        this.#unsaved.splice(0, count);
      }
    };
    this.#saving = this.#saving.then(drain, drain);
    return this.#saving;
  }

  #note(fence: Fence | undefined): void {
    if (fence?.notify?.length) this.fences.add(writeFenceLabel(fence));
  }
}
