import type { CatalogueView } from '../fences/catalogue-view.ts';
import { PositionRow } from '../stream/blocks/position-block.ts';
import type { Vehicle } from '../vehicles/vehicle.ts';
import { moveTo } from './arrival.ts';
import type { Judge } from './judge.ts';
import { showsChange } from './rules/presence.ts';
import type { Stay } from './stay.ts';
import { MAX_WAIT_MS, Move, missesCancel, roughMeters, type TrackFix } from './track.ts';

/** Positions that have left a vehicle's track, and that the fences which wait have yet to see. */
export interface Jump {
  /** The last fix on the track. */
  from: TrackFix;
  /** Whole, because a stray is stored again. The last of them is the vehicle's position meanwhile. */
  positions: PositionData[];
}

export type PositionData = Omit<PositionRow, 'read' | 'write'>;

const MAX_STRAYS_IN_A_ROW = 2;
/** A position that fits the track this many times better than it fits the jump is back, even if it is not in line. */
const BACK_RATIO = 2;
/** So is one that is this many times nearer to where the vehicle was, however fast that has been going. */
const NEAR = { ratio: 3, leastMeters: 80 };
/** A jump that makes the way to the next position no longer than this lies on that way. */
const MAX_DETOUR = 1.15;

/**
 * Moves vehicles along their tracks. A position that jumps off its track is stored and moves the vehicle like any
 * other, but the fences that wait see it only once it is known to be no stray.
 */
export class Strays {
  readonly #judge: Judge;
  readonly #onStray: (position: PositionRow) => void;
  readonly #onReal: (vehicle: Vehicle) => void;
  readonly #move = new Move();

  constructor(
    judge: Judge,
    onStray: (position: PositionRow) => void,
    onReal: (vehicle: Vehicle) => void = () => {},
  ) {
    this.#judge = judge;
    this.#onStray = onStray;
    this.#onReal = onReal;
  }

  /** Judges a new position, and moves the vehicle there. */
  advance(view: CatalogueView, vehicle: Vehicle, position: PositionRow): void {
    const jump = vehicle.notes?.jump;
    if (jump) this.#decide(view, vehicle, jump, position);
    else {
      this.#judge.judgeHop(view, vehicle, position, 'prompt');
      this.#follow(view, vehicle, vehicle, position);
    }
  }

  /** Ends the vehicle's wait, if it has one: the jump was real. */
  confirm(view: CatalogueView, vehicle: Vehicle): void {
    const jump = vehicle.notes?.jump;
    if (!jump) return;
    vehicle.setNote('jump', undefined);
    Object.assign(vehicle, jump.from);
    for (const [index, position] of jump.positions.map(rowOf).entries()) {
      this.#judge.judgeHop(view, vehicle, position, 'waiting');
      if (index > 0) this.#judge.passTime(vehicle, position, 'waiting');
      this.#judge.judgePlace(view, vehicle, position, 'waiting');
      this.#move.measure(vehicle, position).addTo(vehicle, position);
      Object.assign(vehicle, fixOf(position));
      this.#onReal(vehicle);
    }
  }

  #follow(view: CatalogueView, vehicle: Vehicle, from: TrackFix, position: PositionRow): void {
    const isJump = this.#move.measure(from, position).isJump(vehicle);
    if (!isJump) this.#judge.judgeHop(view, vehicle, position, 'waiting');
    // Wherever the vehicle is, the time has passed and its tracker has spoken.
    this.#judge.passTime(vehicle, position, 'all');
    this.#judge.judgePlace(view, vehicle, position, isJump ? 'prompt' : 'all');
    const jump = isJump ? { from: fixOf(from), positions: [] } : undefined;
    if (!jump) this.#move.addTo(vehicle, position);
    moveTo(vehicle, position);
    if (jump) hold(vehicle, jump, position);
  }

  #decide(view: CatalogueView, vehicle: Vehicle, jump: Jump, next: PositionRow): void {
    const verdict = this.#verdict(vehicle, jump, next);
    if (verdict === 'real') this.confirm(view, vehicle);
    this.#judge.judgeHop(view, vehicle, next, 'prompt');
    if (verdict === 'real') this.#follow(view, vehicle, vehicle, next);
    else if (verdict === 'stray') {
      this.#dismiss(vehicle, jump);
      this.#follow(view, vehicle, jump.from, next);
    } else {
      this.#judge.passTime(vehicle, next, 'prompt');
      this.#judge.judgePlace(view, vehicle, next, 'prompt');
      moveTo(vehicle, next);
      hold(vehicle, jump, next);
    }
  }

  #verdict(vehicle: Vehicle, { from, positions }: Jump, next: PositionRow): 'stray' | 'real' | 'unsure' {
    // A tick would have ended the wait by now, had the positions come as they were made.
    if (next.timeMs - positions[0].timeMs > MAX_WAIT_MS) return 'real';
    const last = positions[positions.length - 1];
    const offTrack = this.#move.measure(from, next).offTrack(vehicle);
    const offJump = this.#move.measure(last, next).offTrack(vehicle);
    const [trackMeters, jumpMeters] = [roughMeters(from, next), roughMeters(last, next)];
    const isBack =
      offTrack <= 1 || BACK_RATIO * offTrack < offJump || missesCancel([from, ...positions, next]);
    const isNearTrack = jumpMeters > Math.max(NEAR.ratio * trackMeters, NEAR.leastMeters);
    if ((offJump > 1 && isBack) || isNearTrack) return 'stray';
    const goesOn = offJump <= 1 || roughMeters(from, last) + jumpMeters < MAX_DETOUR * trackMeters;
    return goesOn || positions.length === MAX_STRAYS_IN_A_ROW ? 'real' : 'unsure';
  }

  #dismiss(vehicle: Vehicle, { from, positions }: Jump): void {
    vehicle.setNote('jump', undefined);
    // It keeps the stray's time, which is when it was last heard from.
    Object.assign(vehicle, from, { timeMs: vehicle.timeMs });
    for (const position of positions) {
      // An earlier owner may have erased it, and storing it again would bring it back.
      if (position.profile.owner === vehicle.profile.owner)
        this.#onStray(rowOf({ ...position, stray: true, revision: position.revision + 1 }));
    }
  }
}

/** When, on our clock, the vehicle's jump has waited long enough; infinite if it has none. */
export function waitEndMs({ notes }: Pick<Vehicle, 'notes'>): number {
  return notes?.jump ? notes.jump.positions[0].receivedAtMs + MAX_WAIT_MS : Number.POSITIVE_INFINITY;
}

/** Whether a jump may yet open or close the stay's visit. Its timers then wait too. */
export function awaitsJump({ notes }: Vehicle, { fence, isOpen }: Stay): boolean {
  if (!notes?.jump || !fence.waits) return false;
  return notes.jump.positions.some((at) =>
    showsChange(fence, isOpen, at, fence.shape.contains(at.latitude, at.longitude)),
  );
}

export function rowOf(data: PositionData): PositionRow {
  return Object.assign(new PositionRow(), data);
}

function hold(vehicle: Vehicle, { from, positions }: Jump, position: PositionRow): void {
  vehicle.setNote('jump', { from, positions: [...positions, { ...position }] });
}

function fixOf({ timeMs, latitude, longitude, speedKmh, heading, accuracyMeters }: TrackFix): TrackFix {
  return { timeMs, latitude, longitude, speedKmh, heading, accuracyMeters };
}
