import type { Fence, FenceRule } from '../../schemas/fence.ts';
import { NO_OWNER } from '../../schemas/scalars.ts';
import { createShape, type Shape } from '../geo/shape.ts';
import type { FenceTerms } from '../geofence/stay.ts';
import { writeFenceLabel } from '../stream/blocks/fence-label.ts';
import type { Profile } from '../stream/blocks/profile.ts';
import { Arming } from './schedule.ts';

const NEVER = Number.POSITIVE_INFINITY;
const MAX_TEXT_LENGTH = 512;
const NO_EXTRAS: Partial<Fence> = {};

let lastRead: { fence: LiveFence; definition: Fence } | undefined;

/** One version of a fence, made ready to judge positions by. */
export class LiveFence implements FenceTerms {
  readonly shape: Shape;
  readonly rule: FenceRule;
  /** Scratch space in which a lookup marks the fences that it has met, in place of a set. */
  stamp = 0;
  /** Whether it has no rule but presence, as most fences do. */
  readonly isPlain: boolean;
  readonly marginMeters: number;
  readonly owner: string;
  readonly version: number;
  readonly arming: Arming | undefined;
  readonly id: string;
  readonly radiusMeters: number | undefined;
  /** As one string where that is short, since a million sets of small objects weigh on the garbage collector. */
  readonly #definition: Fence | string;
  #label: string | undefined;
  #vehicleIds: Set<string> | undefined;

  /** `text` is the definition as JSON, if the caller has that. */
  constructor(definition: Fence, version: number, text?: string) {
    this.shape = createShape(definition.geometry, definition.radiusMeters);
    this.rule = definition.rule;
    this.marginMeters = definition.marginMeters;
    this.owner = definition.owner ?? NO_OWNER;
    this.version = version;
    const { startsAt, endsAt, schedule } = definition;
    this.arming = (startsAt ?? endsAt ?? schedule) ? new Arming(definition) : undefined;
    this.id = definition.id;
    this.radiusMeters = definition.radiusMeters;
    const { confirmSeconds, dwellSeconds, silentSeconds, speedLimitKmh, crossings, properties } = definition;
    this.isPlain =
      !this.arming && !confirmSeconds && (dwellSeconds ?? silentSeconds ?? speedLimitKmh) === undefined;
    const isSeldomRead = this.isPlain && !crossings && !properties;
    this.#definition =
      isSeldomRead && text !== undefined && text.length <= MAX_TEXT_LENGTH ? text : definition;
    lastRead = { fence: this, definition };
    // Most tethers never raise an alert, and most other fences do.
    if (!definition.vehicles) this.#label = writeFenceLabel(definition);
  }

  get definition(): Fence {
    if (typeof this.#definition !== 'string') return this.#definition;
    if (lastRead?.fence !== this) lastRead = { fence: this, definition: JSON.parse(this.#definition) };
    return lastRead.definition;
  }

  get properties(): Fence['properties'] {
    return this.#extras.properties;
  }

  /** The fields that a fence kept as text does not have. */
  get #extras(): Partial<Fence> {
    return typeof this.#definition === 'string' ? NO_EXTRAS : this.#definition;
  }

  get label(): string {
    this.#label ??= writeFenceLabel(this.definition);
    return this.#label;
  }

  get confirmMs(): number {
    return this.isPlain ? 0 : wholeMs(this.#extras.confirmSeconds ?? 0);
  }

  get dwellMs(): number {
    return wholeMs(this.#extras.dwellSeconds ?? NEVER);
  }

  get silentMs(): number {
    return wholeMs(this.#extras.silentSeconds ?? NEVER);
  }

  get speedLimitKmh(): number {
    return this.#extras.speedLimitKmh ?? NEVER;
  }

  get hasTimers(): boolean {
    return this.arming !== undefined || this.dwellMs !== NEVER || this.silentMs !== NEVER;
  }

  /** Passing through a `keep-in` fence from outside to outside is part of a breach, and no news. */
  get reportsCrossings(): boolean {
    return this.#extras.crossings === true && this.rule !== 'keep-in';
  }

  appliesTo(vehicleId: string, profile: Profile): boolean {
    if (this.owner !== NO_OWNER && this.owner !== profile.owner) return false;
    const { vehicles, tags } = this.definition;
    if (!vehicles && !tags) return true;
    if (tags?.some((tag) => profile.tags.includes(tag))) return true;
    if (!vehicles || vehicles.length === 1) return vehicles?.[0] === vehicleId;
    this.#vehicleIds ??= new Set(vehicles);
    return this.#vehicleIds.has(vehicleId);
  }
}

function wholeMs(seconds: number): number {
  return Math.round(seconds * 1000);
}
