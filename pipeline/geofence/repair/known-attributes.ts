import { NO_OWNER } from '../../../schemas/keys.ts';
import type { StoredPosition } from '../../../schemas/position.ts';
import { ALERTS } from '../../../schemas/records/alert.ts';
import { POSITIONS } from '../../../schemas/records/position.ts';
import type { Catalogue } from '../../fences/catalogue.ts';
import type { LiveFence } from '../../fences/live-fence.ts';
import { scanHistory } from '../../history/scan-history.ts';
import type { Context } from '../../stream/context.ts';
import { timeOf } from './stored-rows.ts';
import type { Episode, Subject } from './stored-visits.ts';

const FIRST_PAGE = 64;
const MAX_POSITIONS_BACK = 3000;

type Values = Record<string, unknown>;

const fencesWithWhere = new WeakMap<Catalogue, Set<LiveFence>>();

/**
 * Gives a rerun the attributes that its fences' `where` reads. A tracker may state one only now and then, or in a sign
 * of life, which is not stored. But an alert holds all that its vehicle had gathered.
 */
export class KnownAttributes {
  readonly #names: string[];
  /** What the next position is to state besides its own. */
  #unstated: Values = {};
  /** An alert that was raised on time knew nothing of these. */
  readonly #statedLate = new Set<string>();
  #lastTimeMs = Number.NaN;

  constructor(catalogue: Catalogue, { fenceOf, era }: Subject) {
    const fences = [...withWhere(catalogue), ...(era?.drawings.values() ?? [])];
    const conditions = fences.flatMap(({ owner, id }) => fenceOf(owner, id)?.where ?? []);
    this.#names = [...new Set(conditions.map(({ name }) => name))];
  }

  /** Finds them as they were just before a time. */
  async readBefore({ runtime }: Context, { vehicleId, isOwn }: Subject, toMs: number): Promise<void> {
    this.#lastTimeMs = toMs - 1;
    if (this.#names.length === 0) return;
    const query = { vehicleId, toMs, descending: true };
    const isOwned = ({ owner = NO_OWNER }: { owner?: string }): boolean => isOwn(owner);
    const [alert] = (await scanHistory(runtime.history, ALERTS, { ...query, limit: 1 })).filter(isOwned);
    let positions: StoredPosition[] = [];
    const stating = (name: string): StoredPosition | undefined =>
      positions.find(({ attributes = {} }) => Object.hasOwn(attributes, name));
    for (const limit of [FIRST_PAGE, MAX_POSITIONS_BACK]) {
      positions = (await scanHistory(runtime.history, POSITIONS, { ...query, limit })).filter(isOwned);
      if (positions.length < limit || this.#names.every(stating)) break;
    }
    // What has not been stated for so long has most likely not changed since, either.
    const isOutOfSight = positions.length === MAX_POSITIONS_BACK;
    const [present] = isOutOfSight ? await runtime.cells.lastPositions([vehicleId]) : [];
    for (const name of this.#names) {
      const position = stating(name);
      const isNewest = position && (!alert || position.late || position.timestamp >= alert.timestamp);
      const sources = [
        isNewest ? position : alert,
        position,
        present && isOwned(present) ? present : undefined,
      ];
      if (isNewest && position.late) this.#statedLate.add(name);
      this.#unstated[name] = sources.find((each) =>
        Object.hasOwn(each?.attributes ?? {}, name),
      )?.attributes?.[name];
    }
  }

  /** The position, with what the stored visits' alerts show to have changed since the one before. */
  complete(position: StoredPosition, stored: () => readonly Episode[]): StoredPosition {
    if (this.#names.length === 0) return position;
    const [afterMs, throughMs] = [this.#lastTimeMs, timeOf(position)];
    const latest = stored()
      .flatMap(({ alerts }) => alerts)
      .filter(({ late, timeMs }) => !late && timeMs > afterMs && timeMs <= throughMs)
      .sort((a, b) => b.timeMs - a.timeMs)
      .at(0);
    const gathered: Values = JSON.parse(latest?.attributes || '{}');
    const attributes = this.#unstated;
    for (const name of this.#names) {
      if (latest && !this.#statedLate.has(name)) attributes[name] = gathered[name] ?? null;
      if (Object.hasOwn(position.attributes ?? {}, name))
        this.#statedLate[position.late ? 'add' : 'delete'](name);
    }
    this.#unstated = {};
    this.#lastTimeMs = throughMs;
    return { ...position, attributes: { ...attributes, ...position.attributes } };
  }
}

function withWhere(catalogue: Catalogue): Set<LiveFence> {
  const known = fencesWithWhere.get(catalogue);
  if (known) return known;
  const fences = new Set([...catalogue.fences()].filter(({ where }) => where));
  catalogue.onChange(({ before, after }) => {
    if (before) fences.delete(before);
    if (after?.where) fences.add(after);
  });
  fencesWithWhere.set(catalogue, fences);
  return fences;
}
