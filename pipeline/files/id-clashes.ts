import type { Fence } from '../../schemas/fence.ts';
import { show } from '../text/values.ts';
import { SetAside } from './set-aside.ts';

/**
 * Refuses a file whose numbered fences would replace unrelated ones. Map programs number a layer's features, so two
 * files often share ids.
 */
export async function checkNoIdClash(
  fences: readonly Partial<Fence>[],
  findStored: (fence: Partial<Fence>) => Promise<Fence | undefined> | Fence | undefined,
  maxChecked = Infinity,
): Promise<void> {
  const clashes = new SetAside();
  for (const fence of fences.filter(({ id }) => /^\d+$/.test(id ?? '')).slice(0, maxChecked)) {
    const stored = await findStored(fence);
    if (!stored || (stored.name === fence.name && fence.name !== fence.id)) continue;
    if (JSON.stringify(stored.geometry) === JSON.stringify(fence.geometry)) continue;
    clashes.add(
      `id ${fence.id}`,
      `${show(fence.name)} would replace ${show(stored.name)}, which lies elsewhere`,
    );
  }
  const mend = 'Keep both with --id-prefix TEXT or --no-ids, or add --replace.';
  if (clashes.count > 0)
    throw clashes.refusal('Nothing was imported, because other fences have these ids:', mend);
}
