import type { Fence } from '../../schemas/fence.ts';
import { fenceKey } from '../notify/records.ts';
import type { RowChange, Store } from '../ports/store.ts';
import { LiveFence } from './live-fence.ts';

/** By fence: how it was drawn before, oldest first. Repair judges a backlog from that time by these. */
const TABLE = 'former-drawings';
const KEPT_DRAWINGS = 8;
/** Each edit reads the whole row, so a fence with very many vertices keeps fewer drawings, but always its last. */
const MAX_KEPT_LENGTH = 4 * 1024 * 1024;

interface Drawing {
  drawnAtMs: number;
  definition: Fence;
}

/** Call it with the fences as they are, under their locks, before they are drawn anew or deleted. */
export async function keepFormerDrawings(
  store: Store,
  redrawn: readonly LiveFence[],
  deleted: readonly LiveFence[],
): Promise<void> {
  const earlier = await readDrawings(store, redrawn);
  const changes = redrawn.map((fence, place): RowChange => {
    // Its recipients have secrets, which must not outlive an edit.
    const { notify: _, ...definition } = fence.definition;
    const drawings = [...earlier[place], { drawnAtMs: fence.drawnAtMs, definition }];
    const texts = drawings.slice(-KEPT_DRAWINGS).map((drawing) => JSON.stringify(drawing));
    while (texts.length > 1 && texts.join().length > MAX_KEPT_LENGTH) texts.shift();
    return { table: TABLE, key: keyOf(fence), value: `[${texts.join()}]` };
  });
  for (const fence of deleted) changes.push({ table: TABLE, key: keyOf(fence), value: null });
  if (changes.length > 0) await store.write(changes);
}

/** For each fence, its former drawings, oldest first. They have its present version. */
export async function readFormerDrawings(store: Store, fences: readonly LiveFence[]): Promise<LiveFence[][]> {
  return (await readDrawings(store, fences)).map((drawings, place) => {
    const { version, createdAtMs } = fences[place];
    return drawings.map(
      ({ drawnAtMs, definition }) =>
        new LiveFence(definition, version, undefined, { createdAtMs, drawnAtMs }),
    );
  });
}

export function wasRedrawn({ createdAtMs, drawnAtMs }: LiveFence): boolean {
  return drawnAtMs > createdAtMs;
}

async function readDrawings(store: Store, fences: readonly LiveFence[]): Promise<Drawing[][]> {
  const texts = fences.length === 0 ? [] : await store.get(TABLE, fences.map(keyOf));
  // An edit can fail after its drawing was kept, which is then still the present one.
  return fences.map((fence, place) =>
    JSON.parse(texts[place] ?? '[]').filter(
      ({ drawnAtMs }: Drawing) => drawnAtMs >= fence.createdAtMs && drawnAtMs < fence.drawnAtMs,
    ),
  );
}

function keyOf({ owner, id }: LiveFence): string {
  return fenceKey(owner, id);
}
