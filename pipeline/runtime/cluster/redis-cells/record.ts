import { BITS_PER_AXIS, zKey } from '../../../geo/z-key.ts';
import type { PositionBlock } from '../../../stream/blocks/position-block.ts';
import { type LastPosition, supersedes } from '../../../vehicles/last-position.ts';

// A record's first line holds numbers with spaces between them. Each further line is one attribute: its name
// and its value as JSON, with a tab between. JSON holds neither tabs nor line ends, so Lua can merge the
// lines as text; its own JSON library would round numbers and turn [] into {}.

/** Cells of 150 by 75 metres. A vehicle that stays in its cell costs no write to the index. */
export const FINEST_LEVEL = 18;
const KEYS_PER_CELL = 4 ** (BITS_PER_AXIS - FINEST_LEVEL);
/** Redis serves no one else while a script runs: this is some milliseconds' worth. */
const POSITIONS_PER_CALL = 2000;

interface Kept {
  columns: PositionBlock['columns'];
  row: number;
  attributes: string;
  earlier: Kept | undefined;
}

/** The arguments of each call that places a batch: each vehicle's last row, and any that change attributes. */
export function placeArguments(blocks: readonly PositionBlock[]): string[][] {
  const linesOfText = new Map([['', '']]);
  const calls: string[][] = [];
  for (const [vehicleId, last] of lastRows(blocks)) {
    if (calls.length === 0 || calls[calls.length - 1].length >= 3 * POSITIONS_PER_CALL) calls.push([]);
    const rows: Kept[] = [];
    for (let kept: Kept | undefined = last; kept; kept = kept.earlier) rows.push(kept);
    for (const kept of rows.reverse()) {
      const lines = linesOfText.get(kept.attributes) ?? attributeLines(kept.attributes);
      linesOfText.set(kept.attributes, lines);
      calls[calls.length - 1].push(vehicleId, firstLine(kept), lines);
    }
  }
  return calls;
}

export function readRecord(vehicleId: string, record: string): LastPosition {
  const lineEnd = record.indexOf('\n');
  const [timeMs, receivedAtMs, , , latitude, longitude, speedKmh, heading, accuracyMeters] = record
    .slice(0, lineEnd)
    .split(' ')
    .map(Number);
  const members = record
    .slice(lineEnd + 1, -1)
    .replaceAll('\t', ':')
    .replaceAll('\n', ',');
  const attributes = members === '' ? undefined : JSON.parse(`{${members}}`);
  return {
    vehicleId,
    latitude,
    longitude,
    timeMs,
    receivedAtMs,
    speedKmh,
    heading,
    accuracyMeters,
    attributes,
  };
}

/** Takes ids and records in turn. */
export function readRecords(reply: readonly string[]): LastPosition[] {
  return Array.from({ length: reply.length / 2 }, (_, index) =>
    readRecord(reply[2 * index], reply[2 * index + 1]),
  );
}

function lastRows(blocks: readonly PositionBlock[]): Map<string, Kept> {
  const last = new Map<string, Kept>();
  for (const block of blocks) {
    const { columns } = block;
    for (let row = 0; row < block.rowCount; row++) {
      const held = last.get(block.vehicleIds[row]);
      if (columns.late[row] === 1 || (held && !follows(columns, row, held))) continue;
      const attributes = block.attributes[columns.attributesNumber[row]];
      const addsNothing = held?.attributes === '' || held?.attributes === attributes;
      last.set(block.vehicleIds[row], {
        columns,
        row,
        attributes,
        earlier: addsNothing ? held?.earlier : held,
      });
    }
  }
  return last;
}

function follows({ timeMs, receivedAtMs, tie }: Kept['columns'], row: number, held: Kept): boolean {
  const { timeMs: heldTimeMs, receivedAtMs: heldReceivedAtMs, tie: heldTie } = held.columns;
  const at = held.row;
  return supersedes(
    timeMs[row],
    receivedAtMs[row],
    tie[row],
    heldTimeMs[at],
    heldReceivedAtMs[at],
    heldTie[at],
  );
}

function firstLine({ columns, row }: Kept): string {
  const latitude = columns.latitude[row];
  const longitude = columns.longitude[row];
  const cell = cellStart(zKey(latitude, longitude));
  const stamp = `${columns.timeMs[row]} ${columns.receivedAtMs[row]} ${columns.tie[row]} ${cell}`;
  const motion = `${columns.speedKmh[row]} ${columns.heading[row]} ${columns.accuracyMeters[row]}`;
  return `${stamp} ${latitude} ${longitude} ${motion}\n`;
}

/** The score of a vehicle at this `zKey`. */
export function cellStart(key: number): number {
  return Math.floor(key / KEYS_PER_CELL) * KEYS_PER_CELL;
}

function attributeLines(text: string): string {
  return Object.entries(JSON.parse(text))
    .map(([name, value]) => `${JSON.stringify(name)}\t${JSON.stringify(value)}\n`)
    .join('');
}
