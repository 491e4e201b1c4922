import type { ClusterSettings } from '../../../../schemas/settings.ts';
import { vehicleKeys } from '../redis-cells/scripts.ts';
import { redisKey } from '../redis-connection.ts';

export function stateKey(settings: ClusterSettings, part: string, worker: string, partition: number): string {
  return redisKey(settings, 'state', part, partition, worker);
}

/** The keys that a commit changes, apart from tables, in the order that scripts.ts reads them. */
export function partitionKeys(settings: ClusterSettings, worker: string, partition: number): string[] {
  const own = ['head', 'entries', 'vehicles'].map((part) => stateKey(settings, part, worker, partition));
  return [...own, ...vehicleKeys(settings)];
}
