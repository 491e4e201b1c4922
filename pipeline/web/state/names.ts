import { signal } from '@preact/signals';
import type { VehicleNames } from '../../../schemas/map.ts';
import { MAX_VEHICLES_PER_QUERY } from '../../../schemas/query.ts';
import { api } from '../client/api.ts';

const FRESH_MS = 10_000;
const MAX_REMEMBERED = 5000;

const names = signal<ReadonlyMap<string, string>>(new Map());
const askedAtMs = new Map<string, number>();
let wanted: string[] = [];

/** Undefined for one that has no name, or whose name is still on its way. The caller is drawn again once it is here. */
export function vehicleName(vehicleId: string): string | undefined {
  if (performance.now() - (askedAtMs.get(vehicleId) ?? -Infinity) > FRESH_MS) {
    askedAtMs.set(vehicleId, performance.now());
    // All the rows of one drawing share a request.
    if (wanted.push(vehicleId) === 1) setTimeout(loadWanted);
  }
  return names.value.get(vehicleId);
}

async function loadWanted(): Promise<void> {
  const all = wanted;
  wanted = [];
  if (askedAtMs.size > MAX_REMEMBERED) askedAtMs.clear();
  while (all.length > 0) {
    const vehicleIds = all.splice(0, MAX_VEHICLES_PER_QUERY);
    // After a failure the old names stay, and are asked for again in their turn.
    const answer = await api<VehicleNames>('map/names', { method: 'POST', body: { vehicleIds } }).catch(
      () => undefined,
    );
    if (!answer) continue;
    const kept = [...names.peek()].filter(([id]) => !vehicleIds.includes(id));
    names.value = new Map([...kept, ...answer.names].slice(-MAX_REMEMBERED));
  }
}
