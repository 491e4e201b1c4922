import { FORMAT_VERSION } from '../../../schemas/format.ts';
import type { Format1Vehicles } from '../../geofence/format-1.ts';
import { type Entries, packEntryKeys, unpackEntries, valueAt } from '../../stream/entries.ts';
import { STAGES } from '../../stream/stages.ts';
import { type Database, inTransaction } from './database.ts';
import type { JournalTable } from './journal-table.ts';
import type { RowTable } from './row-table.ts';

const STATE = `${STAGES.geofence.name}/0`;
/** A row of the `locate` stage was 48 bytes, with the heading in hundredths of a degree, and then the attributes. */
const LOCATED = { journal: 'cells', headingAt: 36, attributesAt: 48 };

/**
 * Brings the vehicles in a log file of storage format 1 up to date, in one transaction, so that a process that is killed
 * leaves the file as it was. A row records that it has been done, since a backup copies rows and nothing else.
 */
export async function upgradeFormat1(
  database: Database,
  rows: RowTable,
  journal: JournalTable,
): Promise<void> {
  if (rows.get('format', 'version') !== undefined) return;
  const hasVehicles = database.prepare('SELECT 1 FROM journal UNION ALL SELECT 1 FROM log_tracks').get();
  // Loaded on demand, because it brings the whole engine into this thread.
  const converter = hasVehicles && (await import('../../geofence/format-1.ts'));
  inTransaction(database, () => {
    if (converter) convertVehicles(database, journal, new converter.Format1Vehicles());
    database.exec("DELETE FROM cursors WHERE reader = 'locate'");
    rows.apply([{ table: 'format', key: 'version', value: String(FORMAT_VERSION) }]);
  });
}

function convertVehicles(database: Database, journal: JournalTable, vehicles: Format1Vehicles): void {
  for (const entries of takeJournal(database, STATE)) vehicles.addState(entries);
  for (const entries of takeJournal(database, LOCATED.journal)) {
    for (const [index, vehicleId] of entries.keys.entries()) {
      const row = valueAt(entries, index);
      const hundredths = row.length > 0 ? row.readInt32LE(LOCATED.headingAt) : -1;
      const heading = hundredths < 0 ? Number.NaN : hundredths / 100;
      vehicles.setLocated(vehicleId, heading, row.toString('utf8', LOCATED.attributesAt));
    }
  }
  const unread = database.prepare(`SELECT value FROM log_tracks
    WHERE offset >= coalesce((SELECT next_offset FROM cursors WHERE reader = 'locate'), 0) ORDER BY offset`);
  for (const record of unread.iterate()) vehicles.addTracks([record]);
  for (const entries of vehicles.entries()) journal.append(STATE, packEntryKeys(entries), entries.bytes);
}

function* takeJournal(database: Database, name: string): Generator<Entries> {
  for (const { keys, bytes } of database
    .prepare('SELECT keys, bytes FROM journal WHERE name = ? ORDER BY id')
    .iterate(name))
    yield unpackEntries(keys, bytes ?? new Uint8Array());
  database.prepare('DELETE FROM journal WHERE name = ?').run(name);
}
