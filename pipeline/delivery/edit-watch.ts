import type { Catalogue } from '../engine/catalogue.ts';
import type { Stop } from '../ports/log.ts';
import type { Store } from '../ports/store.ts';
import { type FenceEdit, keepFormerDestinations, losesDestinations } from './former-destinations.ts';

const watches = new WeakMap<Catalogue, { lastEditMs(): number; flush(): Promise<void> }>();

/** Keeps the destinations that fences lose, from now until it is stopped. */
export function watchEdits(catalogue: Catalogue, store: Store): Stop {
  const unsaved: FenceEdit[] = [];
  let lastEditMs = 0;
  let saving = Promise.resolve();
  const save = async (): Promise<void> => {
    while (unsaved.length > 0) {
      const count = unsaved.length;
      await keepFormerDestinations(store, unsaved, lastEditMs);
      unsaved.splice(0, count);
    }
  };
  const flush = (): Promise<void> => {
    saving = saving.then(save, save);
    return saving;
  };
  const stopListening = catalogue.onChange(({ before, after }) => {
    const edit = { before: before?.definition, after: after?.definition };
    if (!losesDestinations(edit)) return;
    lastEditMs = Date.now();
    // What fails to be saved stays in the list, and is tried again by whoever needs it.
    if (unsaved.push(edit) === 1) flush().catch(() => {});
  });
  watches.set(catalogue, { lastEditMs: () => lastEditMs, flush });
  return async () => {
    stopListening();
    await flush().catch(() => {});
  };
}

/** Resolves once what the catalogue's watch has seen is saved. */
export async function editsSaved(catalogue: Catalogue): Promise<void> {
  await watches.get(catalogue)?.flush();
}

/** When the catalogue's watch last saw a loss, saved or not; 0 if never. */
export function lastSeenLossMs(catalogue: Catalogue): number {
  return watches.get(catalogue)?.lastEditMs() ?? 0;
}
