import type { Correction, Reading } from '../geofence/repair/correction.ts';
import type { LogRecord } from '../ports/log.ts';
import { type AlertBlock, unpackAlerts } from './blocks/alert-block.ts';
import { kindOf, unpack } from './blocks/packing.ts';
import { type PositionBlock, unpackPositions } from './blocks/position-block.ts';
import type { Edits, Erasure, Expiry, Tick } from './signals.ts';

/** A record of a topic, with what it says. */
export type Decoded<Content> = LogRecord & { content: Content };

/** What `positions`, `tracks` and `events` hold. A block is unpacked on request, since most stages only pass it on. */
export type PackedMessage = LogRecord & { value: Uint8Array } & (
    | { kind: 'positions'; unpack(): PositionBlock }
    | { kind: 'alerts'; unpack(): AlertBlock }
    /** A block of any other record. */
    | { kind: 'rows' }
    | { kind: 'tick'; content: Tick }
    | { kind: 'edits'; content: Edits }
    | { kind: 'expiry'; content: Expiry }
    | { kind: 'reading'; content: Reading }
    | { kind: 'correction'; content: Correction }
    | { kind: 'erasure'; content: Erasure }
  );

/** Undefined for a record with no value, which only wakes its reader. */
export function decodePacked({ offset, key, value, timeMs }: LogRecord): PackedMessage | undefined {
  if (!value) return undefined;
  const kind = kindOf(value);
  if (kind === 'positions') return { offset, key, value, timeMs, kind, unpack: () => unpackPositions(value) };
  if (kind === 'alerts') {
    // The express lane and the stage both ask for it.
    let block: AlertBlock | undefined;
    return { offset, key, value, timeMs, kind, unpack: () => (block ??= unpackAlerts(value)) };
  }
  if (kind === 'rows') return { offset, key, value, timeMs, kind };
  if (kind === undefined || kind === 'entries')
    throw new Error('A record was written by a newer Fenceline. This one cannot read it: upgrade it.');
  return { offset, key, value, timeMs, kind, content: unpack<never>(value).header };
}
