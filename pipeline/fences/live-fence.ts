import type { Fence, FenceRule } from '../../schemas/fence.ts';
import { writeFenceLabel } from '../../schemas/records/fence-label.ts';
import type { Profile } from '../../schemas/records/profile.ts';
import { NO_OWNER } from '../../schemas/scalars.ts';
import { createShape, type Shape } from '../geo/shape.ts';
import { RULES } from '../geofence/rules/all.ts';
import { type Rule, wholeMs } from '../geofence/rules/rule.ts';
import type { FenceMark } from '../geofence/stay.ts';
import type { FenceTimes } from './catalogue-records.ts';
import { Arming } from './schedule.ts';

const MAX_TEXT_LENGTH = 512;
const NO_RULES: readonly Rule[] = [];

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
  readonly id: string;
  readonly radiusMeters: number | undefined;
  /** See `FenceTimes`. */
  readonly createdAtMs: number;
  readonly drawnAtMs: number;
  readonly hasRecipients: boolean;
  /** A short one is kept as JSON, because a million sets of small objects weigh on the garbage collector. */
  readonly #definition: Fence | string;
  #label: string | undefined;
  #vehicleIds: Set<string> | undefined;

  /** `text` is the definition as JSON, if the caller has that. */
  constructor(definition: Fence, version: number, text?: string, times?: FenceTimes) {
    this.shape = createShape(definition.geometry, definition.radiusMeters);
    this.rule = definition.rule;
    this.marginMeters = definition.marginMeters;
    this.owner = definition.owner ?? NO_OWNER;
    this.version = version;
    const { startsAt, endsAt, schedule, confirmSeconds, properties } = definition;
    this.arming = (startsAt ?? endsAt ?? schedule) ? new Arming(definition) : undefined;
    this.waits = confirmSeconds !== 0 && definition.marginMeters !== 0;
    this.id = definition.id;
    this.radiusMeters = definition.radiusMeters;
    this.createdAtMs = times?.createdAtMs ?? 0;
    this.drawnAtMs = times?.drawnAtMs ?? 0;
    this.hasRecipients = Boolean(definition.notify?.length);
    const rules = RULES.filter(({ setting }) => (definition[setting] ?? false) !== false);
    this.rules = rules.length > 0 ? rules : NO_RULES;
    this.isPlain = !this.arming && !confirmSeconds && !rules.some((rule) => rule.atPosition ?? rule.timer);
    const isSeldomRead = this.isPlain && rules.length === 0 && !properties;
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
