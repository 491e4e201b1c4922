import { DEFAULT_MAX_AGE_SECONDS, type Fence, type FenceRule } from '../../schemas/fence.ts';
import { NO_OWNER } from '../../schemas/keys.ts';
import { writeFenceLabel } from '../../schemas/records/fence-label.ts';
import type { Profile } from '../../schemas/records/profile.ts';
import { createShape, type Shape } from '../geo/shape.ts';
import { RULES } from '../geofence/rules/all.ts';
import { type Rule, wholeMs } from '../geofence/rules/rule.ts';
import type { FenceMark } from '../geofence/stay.ts';
import { type AttributeFilter, attributeFilter, matchesFilter } from '../search/attribute-match.ts';
import type { FenceTimes } from './catalogue-records.ts';
import { Arming } from './schedule.ts';
import { EVERYWHERE, NOWHERE } from './unplaced-shapes.ts';

const MAX_TEXT_LENGTH = 512;
const MAX_SCANNED_VEHICLES = 16;
const MAX_INDEXED_VEHICLES = 4;
const NO_RULES: readonly Rule[] = [];

/** Made when first needed, for each long list of vehicles. */
const vehicleSets = new WeakMap<readonly string[], Set<string>>();

let lastRead: { fence: LiveFence; definition: Fence } | undefined;

/** One version of a fence, made ready to judge positions by. */
export class LiveFence implements FenceMark {
  readonly shape: Shape;
  readonly rule: FenceRule;
  /** A lookup marks the fences that it has met by setting this, which is quicker than keeping a set of them. */
  stamp = 0;
  /** Whether a visit to it needs nothing but the boundary, as with most fences. */
  readonly isPlain: boolean;
  /** Whether a position that jumps off its track must wait before it counts here. */
  readonly waits: boolean;
  /** The rules that are set on it, in their order. */
  readonly rules: readonly Rule[];
  readonly marginMeters: number;
  readonly owner: string;
  readonly version: number;
  readonly arming: Arming | undefined;
  readonly where: AttributeFilter | undefined;
  readonly id: string;
  readonly radiusMeters: number | undefined;
  /** See `FenceTimes`. */
  readonly createdAtMs: number;
  readonly drawnAtMs: number;
  readonly hasRecipients: boolean;
  readonly namesVehicles: boolean;
  /** Whether it is indexed once, by its place, although it names vehicles. An index for each would repeat its shape. */
  readonly isSharedByMany: boolean;
  /** A short one is kept as JSON, because a million sets of small objects weigh on the garbage collector. */
  readonly #definition: Fence | string;
  #label: string | undefined;

  /** `text` is the definition as JSON, if the caller has that. */
  constructor(definition: Fence, version: number, text?: string, times?: FenceTimes) {
    this.shape = shapeFor(definition);
    this.rule = definition.rule;
    this.marginMeters = definition.marginMeters;
    this.owner = definition.owner ?? NO_OWNER;
    this.version = version;
    const { startsAt, endsAt, schedule, confirmSeconds, properties } = definition;
    this.arming = (startsAt ?? endsAt ?? schedule) ? new Arming(definition) : undefined;
    this.where = definition.where && attributeFilter(definition.where);
    this.waits = confirmSeconds !== 0 && definition.marginMeters !== 0;
    this.id = definition.id;
    this.radiusMeters = definition.radiusMeters;
    this.createdAtMs = times?.createdAtMs ?? 0;
    this.drawnAtMs = times?.drawnAtMs ?? 0;
    this.hasRecipients = Boolean(definition.notify?.length);
    this.namesVehicles = definition.vehicles !== undefined;
    this.isSharedByMany =
      !isAlwaysFollowed(definition) && (definition.vehicles?.length ?? 0) > MAX_INDEXED_VEHICLES;
    const rules = RULES.filter(({ setting }) => (definition[setting] ?? false) !== false);
    this.rules = rules.length > 0 ? rules : NO_RULES;
    this.isPlain =
      !this.arming && !this.where && !confirmSeconds && !rules.some((rule) => rule.atPosition ?? rule.timer);
    const isSeldomRead =
      this.isPlain && rules.length === 0 && !properties && !definition.around && !this.isSharedByMany;
    this.#definition =
      isSeldomRead && text !== undefined && text.length <= MAX_TEXT_LENGTH ? text : definition;
    lastRead = { fence: this, definition };
    // Most tethers never raise an alert, and so never need a label. Most other fences do.
    if (!definition.vehicles) this.#label = writeFenceLabel(definition);
  }

  get definition(): Fence {
    if (typeof this.#definition !== 'string') return this.#definition;
    if (lastRead?.fence !== this) lastRead = { fence: this, definition: JSON.parse(this.#definition) };
    return lastRead.definition;
  }

  get kind(): 'drawn' | 'everywhere' | 'around' {
    if (this.shape === EVERYWHERE) return 'everywhere';
    return this.shape === NOWHERE ? 'around' : 'drawn';
  }

  /** For an `around` fence: how much older than a position the other vehicle's may be. */
  get maxAgeMs(): number {
    const seconds = this.definition.maxAgeSeconds;
    if (seconds === undefined && this.rule === 'keep-in') return Number.POSITIVE_INFINITY;
    return wholeMs(seconds ?? DEFAULT_MAX_AGE_SECONDS);
  }

  get properties(): Fence['properties'] {
    return typeof this.#definition === 'string' ? undefined : this.#definition.properties;
  }

  get label(): string {
    this.#label ??= writeFenceLabel(this.definition);
    return this.#label;
  }

  get confirmMs(): number {
    return this.isPlain ? 0 : wholeMs(this.definition.confirmSeconds);
  }

  get hasTimers(): boolean {
    return !this.isPlain && (this.arming !== undefined || this.rules.some((rule) => rule.timer));
  }

  get hasHopRules(): boolean {
    return this.rules.some((rule) => rule.atHop);
  }

  /** Anyone can name any vehicle in a fence, but only its owner's fences and an admin's see it, until it is retired. */
  maySee(profile: Profile): boolean {
    return (this.owner === profile.owner || this.owner === NO_OWNER) && !profile.isRetired;
  }

  appliesTo(vehicleId: string, profile: Profile): boolean {
    return this.maySee(profile) && selects(this.definition, vehicleId, profile);
  }

  /** Whether the circle of an `around` fence moves with this vehicle. */
  isAround(vehicleId: string, profile: Profile): boolean {
    const { around } = this.definition;
    return around !== undefined && this.maySee(profile) && selects(around, vehicleId, profile);
  }

  /** Whether a vehicle's attributes meet its `where`, if it has one. */
  matches(attributes: Readonly<Record<string, unknown>> | undefined): boolean {
    return !this.where || matchesFilter(attributes, this.where);
  }
}

/** Whether it may need a stay for a vehicle wherever that is. */
function isAlwaysFollowed({ rule, everywhere, around }: Fence): boolean {
  return !around && (rule === 'keep-in' || everywhere === true);
}

/** Whether it may need a stay for each of several vehicles, wherever they are. A tether needs only one. */
export function isFleetWide(fence: Fence): boolean {
  return isAlwaysFollowed(fence) && (fence.vehicles?.length !== 1 || fence.tags !== undefined);
}

function shapeFor({ geometry, radiusMeters, around }: Fence): Shape {
  if (geometry) return createShape(geometry, radiusMeters);
  return around ? NOWHERE : EVERYWHERE;
}

function selects(
  { vehicles, tags }: Pick<Fence, 'vehicles' | 'tags'>,
  vehicleId: string,
  profile: Profile,
): boolean {
  if (!vehicles && !tags) return true;
  if (tags?.some((tag) => profile.tags.includes(tag))) return true;
  if (!vehicles || vehicles.length <= MAX_SCANNED_VEHICLES) return vehicles?.includes(vehicleId) ?? false;
  if (!vehicleSets.has(vehicles)) vehicleSets.set(vehicles, new Set(vehicles));
  return (vehicleSets.get(vehicles) as Set<string>).has(vehicleId);
}
