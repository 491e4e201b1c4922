import { setTimeout as sleep } from 'node:timers/promises';
import { MAP_LIMITS } from '../../../schemas/map.ts';
import { VISITS } from '../../../schemas/records/visit.ts';
import { scanHistory } from '../../history/scan-history.ts';
import type { History } from '../../ports/history.ts';

const FRESH_MS = 1500;
const FORGET_MS = 60_000;
/** Vehicles keep moving on the map while the history is slow or away, with the breaches last known. */
const MAX_WAIT_MS = 300;

interface Reading {
  ids: ReadonlySet<string>;
  readAtMs: number;
  underWay?: Promise<void>;
}

/** Which vehicles have an open breach. All the open maps of one owner share one reading of the history. */
export class Breaching {
  readonly #history: History;
  readonly #readings = new Map<string | undefined, Reading>();

  constructor(history: History) {
    this.#history = history;
  }

  async vehicleIds(owner: string | undefined): Promise<ReadonlySet<string>> {
    const reading = this.#readings.get(owner) ?? this.#add(owner);
    if (Date.now() - reading.readAtMs > FRESH_MS) reading.underWay ??= this.#read(owner, reading);
    if (reading.underWay) await Promise.race([reading.underWay, sleep(MAX_WAIT_MS)]);
    return reading.ids;
  }

  #add(owner: string | undefined): Reading {
    for (const [other, { readAtMs, underWay }] of this.#readings) {
      if (!underWay && Date.now() - readAtMs > FORGET_MS) this.#readings.delete(other);
    }
    const reading: Reading = { ids: new Set(), readAtMs: 0 };
    this.#readings.set(owner, reading);
    return reading;
  }

  async #read(owner: string | undefined, reading: Reading): Promise<void> {
    const query = {
      owner,
      types: ['breach'],
      open: true,
      descending: true,
      limit: MAP_LIMITS.breaches,
    } as const;
    // The status, which the page shows too, names a history that is not working.
    const breaches = await scanHistory(this.#history, VISITS, query).catch(() => undefined);
    if (breaches) reading.ids = new Set(breaches.map(({ vehicleId }) => vehicleId));
    reading.readAtMs = Date.now();
    reading.underWay = undefined;
  }
}
