import { Stay } from '../geofence/stay.ts';
import { Vehicle } from '../vehicles/vehicle.ts';
import type { Role } from './groups.ts';
import type { MovingFence } from './moving-fence.ts';

/** A vehicle that some `around` fence concerns. */
export class Member extends Vehicle {
  /** The pairs in which it is the watched vehicle. They are saved with it. */
  readonly pairs: Pair[] = [];
  /** The pairs in which the circle moves with it. */
  readonly circles = new Set<Pair>();
  roles: Role[] = [];
  /** Set while it has jumped off its track, so that no one knows where it is. */
  isUnsure = false;
  isSaved = true;

  constructor(id: string) {
    super();
    this.id = id;
  }
}

/** What is remembered about one vehicle and the circle that moves with another. */
export class Pair extends Stay<MovingFence> {
  readonly watched: Member;
  readonly center: Member;
  /** The time of the newer position when the two were last compared, and when that reached us. */
  timeMs = Number.NaN;
  receivedAtMs = Number.NaN;
  /** See `isMoving`. A pair is moving if either vehicle was at that time, or has been since. */
  movingHops = 0;
  /** No timer of its fires before this time on our clock. It is not saved. */
  dueAtMs = 0;

  constructor(fence: MovingFence, watched: Member, center: Member) {
    super(fence);
    this.watched = watched;
    this.center = center;
  }
}
