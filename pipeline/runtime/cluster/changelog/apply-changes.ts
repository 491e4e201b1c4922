import type { ClusterSettings } from '../../../../schemas/settings.ts';
import { EntriesWriter } from '../../../stream/entries.ts';
import { redisKey } from '../redis-connection.ts';
import type { Argument } from '../redis-scripts.ts';
import { partitionKeys } from '../redis-store/keys.ts';
import { stateArguments } from '../redis-store/state-changes.ts';
import { addRowChanges } from '../redis-store/tables.ts';
import type { Run } from './lease.ts';
import { type Change, splitName } from './rounds.ts';

const FIELDS_PER_SCRIPT = 2000;

type Field = [field: string, value: Buffer | null];

/** Writes changes from the topic into Redis, with the indices that follow from them. */
export async function applyChanges(
  run: Run,
  settings: ClusterSettings,
  changes: readonly Change[],
): Promise<void> {
  const sources = new Map<string, Field[]>();
  for (const { name, value } of changes) {
    const [source, field] = splitName(name);
    const fields = sources.get(source) ?? [];
    sources.set(source, fields);
    fields.push([field, value && Buffer.from(value.buffer, value.byteOffset, value.length)]);
  }
  for (const [source, fields] of sources) {
    for (let start = 0; start < fields.length; start += FIELDS_PER_SCRIPT)
      await applyFields(run, settings, source, fields.slice(start, start + FIELDS_PER_SCRIPT));
  }
}

function applyFields(run: Run, settings: ClusterSettings, source: string, fields: Field[]): Promise<void> {
  const [, part, partition, worker] = /^state:(\w+):(\d+):(.*)/.exec(source) ?? [];
  if (part === undefined) {
    const table = source.slice('rows:'.length);
    const rows = fields.map(([key, value]) => ({ table, key, value: value && String(value) }));
    const [keys, args]: [string[], Argument[]] = [[], []];
    addRowChanges(settings, rows, keys, args);
    return run('restoreRows', keys, args);
  }
  if (part === 'head')
    return run(
      'restoreHead',
      [redisKey(settings, source)],
      fields.flatMap(([field, value]) => [field, value ?? '']),
    );
  const entries = new EntriesWriter();
  for (const [key, value] of fields) {
    if (value) entries.bytes(value);
    entries.end(key);
  }
  const args = stateArguments({ entries: entries.finish(), holdsVehicles: part === 'vehicles' });
  return run('restoreState', partitionKeys(settings, worker, Number(partition)), args);
}
