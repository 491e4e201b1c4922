import type { Logger } from 'pino';
import { NO_OWNER } from '../../schemas/keys.ts';
import type { Status } from '../../schemas/status.ts';
import { type Access, maySee } from '../access/access.ts';
import type { RowChange } from '../ports/store.ts';
import type { Context } from '../stream/context.ts';
import { DAY_MS } from '../text/day.ts';
import type { Comparer } from './comparer.ts';
import { MAX_PAIRS } from './matcher.ts';
import type { MovingFence } from './moving-fence.ts';
import { keyOfFence } from './pair-book.ts';

const TABLE = 'crowded-fences';
const NOTE_INTERVAL_MS = 60_000;

/** Notes when a fence passes pairs over, because a vehicle is in too many. */
export class Crowds {
  readonly #logger: Logger;
  readonly #notedAtMs = new WeakMap<MovingFence, number>();

  readonly #comparer: Comparer;
  #fences: readonly MovingFence[];

  constructor(comparer: Comparer, logger: Logger) {
    this.#comparer = comparer;
    this.#fences = comparer.fences;
    this.#logger = logger;
  }

  takeRows(nowMs: number): RowChange[] {
    const { matchers, fences } = this.#comparer;
    const rows: RowChange[] = [];
    if (fences !== this.#fences) {
      const kept = new Set(fences);
      for (const fence of this.#fences)
        if (!kept.has(fence)) rows.push({ table: TABLE, key: keyOfFence(fence), value: null });
      this.#fences = fences;
    }
    for (const { crowded } of matchers) {
      for (const fence of crowded) {
        if (nowMs - (this.#notedAtMs.get(fence) ?? 0) < NOTE_INTERVAL_MS) continue;
        this.#notedAtMs.set(fence, nowMs);
        this.#logger.warn(
          { fenceId: fence.id, owner: fence.owner },
          `A vehicle is in ${MAX_PAIRS} pairs of this fence: further ones are passed over`,
        );
        rows.push({ table: TABLE, key: keyOfFence(fence), value: String(nowMs) });
      }
      crowded.clear();
    }
    return rows;
  }
}

/** The fences that have passed pairs over in the last day, since they were last edited. Undefined if there are none. */
export async function crowdedFences(
  { catalogue, runtime }: Context,
  access: Access,
): Promise<Status['crowdedFences']> {
  const fences = [...catalogue.aroundFences].filter(({ owner }) => maySee(access, owner));
  const times = fences.length > 0 ? await runtime.store.get(TABLE, fences.map(keyOfFence)) : [];
  const crowded = fences.flatMap(({ id, owner }, place) => {
    const timeMs = Number(times[place]);
    if (!(timeMs >= Date.now() - DAY_MS)) return [];
    return {
      fenceId: id,
      owner: owner === NO_OWNER ? undefined : owner,
      maxPairs: MAX_PAIRS,
      at: new Date(timeMs).toISOString(),
    };
  });
  return crowded.length > 0 ? crowded : undefined;
}
