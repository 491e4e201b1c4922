import { NO_OWNER } from '../../schemas/keys.ts';
import type { ConnectedSource } from '../../schemas/records/position.ts';
import type { Log } from '../ports/log.ts';
import { pack, unpack } from './blocks/packing.ts';

/** Says that everything received before `timeMs` lies ahead of it in the log. */
export interface Tick {
  timeMs: number;
  /** Since when its sender has been able to take positions without a break. */
  upSinceMs: number;
  /** Whether its sender takes positions over HTTP. */
  isFromApi?: boolean;
  /** For each such source that is in use, since when it has listened. Null while it is cut off. */
  connectedSinceMs?: Partial<Record<ConnectedSource, number | null>>;
  /** For each partition of the telemetry topic with records behind an open transaction: the time that the tick stands for there. */
  heldSinceMs?: Record<number, number>;
}

/** Asks each stage to forget a vehicle. It follows the vehicle's data down the chain, so it misses none. */
export interface Erasure {
  vehicleId: string;
  /** Set when an owner asked: what the vehicle recorded for earlier owners is theirs, and stays. */
  owner?: string;
  /** Set when that owner no longer has the vehicle. Only what it recorded for them goes. */
  keepsVehicle?: boolean;
  /** Set by the `around` stage, behind its alerts. Only alerts and visits of pairs go, whichever of the two it was. */
  ofPairs?: boolean;
}

/** Whom an alert or a visit is about, and whose it is. An owner that is left out is no owner. */
export interface AlertSubject {
  vehicleId: string;
  owner?: string;
  aroundVehicleId?: string;
  fenceOwner?: string;
}

/** Whether an erasure takes an alert or a visit that came before it in the log. */
export function erases(
  { vehicleId, owner, keepsVehicle, ofPairs = false }: Erasure,
  alert: AlertSubject,
): boolean {
  if (ofPairs !== (alert.aroundVehicleId !== undefined)) return false;
  const isTheirs = owner === undefined || owner === (alert.owner ?? NO_OWNER);
  if (alert.vehicleId === vehicleId) return isTheirs;
  // Only an admin's fence can have paired the vehicle with another owner's.
  const isAdmins = (alert.fenceOwner ?? NO_OWNER) === NO_OWNER;
  return alert.aroundVehicleId === vehicleId && (isTheirs || (isAdmins && !keepsVehicle));
}

/** Marks where edits take effect. The positions after it are judged by the catalogue at this version. */
export interface Edits {
  catalogueVersion: number;
}

/** Retention, for vehicles' last positions and attributes. */
export interface Expiry {
  beforeMs: number;
}

/** Sends a signal to every partition of the geofence stage. */
export function broadcast(log: Log, value: Uint8Array): Promise<void> {
  const length = log.partitionCount('positions');
  return log.append(
    Array.from({ length }, (_, partition) => ({ topic: 'positions', partition, value, weight: 0 })),
  );
}

export function packEdits(edits: Edits): Uint8Array {
  return pack('edits', edits);
}

export function packExpiry(expiry: Expiry): Uint8Array {
  return pack('expiry', expiry);
}

export function packTick(tick: Tick): Uint8Array {
  return pack('tick', tick);
}

export function packErasure(erasure: Erasure): Uint8Array {
  return pack('erasure', erasure);
}

export function unpackErasure(packed: Uint8Array): Erasure {
  return unpack<Erasure>(packed).header;
}
