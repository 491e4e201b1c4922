import type { HistoryStorage } from './storage.ts';
import type { WrittenColumns } from './stored-block.ts';

// Format 1 stored no names, so this file says what its columns were. It must never change.

const FIRST = ['timeMs', '#vehicle', 'latitude', 'longitude', '#owner', '#tags'];
/** Alerts and visits kept three columns in the bits of one. */
const FLAGS: WrittenColumns['derived'] = {
  initial: { from: 'flags', convert: (flags) => flags & 1 },
  late: { from: 'flags', convert: (flags) => (flags >> 1) & 1 },
  reasonNumber: { from: 'flags', convert: (flags) => flags >> 2 },
};

export const FORMAT_1_SEGMENTS: Record<string, WrittenColumns> = {
  positions: {
    format: 1,
    numbers: [...FIRST, 'tie', 'speedKmh', 'heading', 'accuracyMeters', 'receivedAtMs'],
    texts: ['attributesNumber'],
    indexed: ['#vehicle', '#owner'],
    derived: { late: { from: 'receivedAtMs', convert: (timeMs) => (Number.isNaN(timeMs) ? 0 : 1) } },
  },
  alerts: {
    format: 1,
    numbers: [
      ...FIRST,
      ...['sequence', 'typeNumber', '#fenceHash', 'flags', 'visitCause', 'speedKmh', 'distanceMeters'],
      ...['createdAtMs', 'visitStartMs', 'visitLatitude', 'visitLongitude'],
    ],
    texts: ['fenceNumber'],
    indexed: ['#vehicle', '#fenceHash', '#owner', 'typeNumber'],
    derived: FLAGS,
  },
  visits: {
    format: 1,
    numbers: [...FIRST, 'unused', 'alertType', '#fenceHash', 'flags', 'cause', 'endMs'],
    texts: ['fenceNumber'],
    indexed: ['#vehicle', '#fenceHash', '#owner', 'alertType'],
    // A visit had the type of its latest alert: 0 for enter, 1 for exit, 2 for breach and 3 for clear.
    derived: {
      ...FLAGS,
      typeNumber: { from: 'alertType', convert: (type) => type >> 1 },
      revision: { from: 'alertType', convert: (type) => 1 + (type & 1) },
    },
  },
};

export const FORMAT_1_OPEN_VISITS: WrittenColumns = {
  ...FORMAT_1_SEGMENTS.visits,
  numbers: [...FORMAT_1_SEGMENTS.visits.numbers, '#slot'],
};

/** Open visits had a table of their own. Their blocks move as they are, with no names for their columns. */
export function moveOpenVisits(storage: HistoryStorage): void {
  if (storage.all("SELECT 1 FROM sqlite_schema WHERE name = 'open_visits'").length === 0) return;
  storage.transaction(() => {
    storage.run("INSERT INTO open_rows (kind, bytes) SELECT 'visits', bytes FROM open_visits ORDER BY id");
    storage.run('DROP TABLE open_visits');
  });
}
