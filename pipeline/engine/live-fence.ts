import type { Fence, FenceRule } from '../../schemas/fence.ts';
import { NO_OWNER } from '../../schemas/scalars.ts';
import { writeFenceLabel } from '../blocks/fence-label.ts';
import type { Profile } from '../blocks/profile.ts';
import { createShape, type Shape } from '../geo/shape.ts';
import { Arming } from '../rules/schedule.ts';
import type { FenceTerms } from '../rules/stay.ts';

const NEVER = Number.POSITIVE_INFINITY;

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
  readonly definition: Fence;
  #label: string | undefined;
  #vehicleIds: Set<string> | undefined;

  constructor(definition: Fence, version: number) {
    this.shape = createShape(definition.geometry, definition.radiusMeters);
    this.rule = definition.rule;
    this.marginMeters = definition.marginMeters;
    this.owner = definition.owner ?? NO_OWNER;
    this.version = version;
    const { startsAt, endsAt, schedule } = definition;
    this.arming = (startsAt ?? endsAt ?? schedule) ? new Arming(definition) : undefined;
    this.definition = definition;
    this.isPlain = !this.hasTimers && this.confirmMs === 0 && this.speedLimitKmh === NEVER;
  }

  get id(): string {
    return this.definition.id;
  }

  get label(): string {
    this.#label ??= writeFenceLabel(this.definition);
    return this.#label;
  }

  get confirmMs(): number {
    return wholeMs(this.definition.confirmSeconds ?? 0);
  }

  get dwellMs(): number {
    return wholeMs(this.definition.dwellSeconds ?? NEVER);
  }

  get silentMs(): number {
    return wholeMs(this.definition.silentSeconds ?? NEVER);
  }

  get speedLimitKmh(): number {
    return this.definition.speedLimitKmh ?? NEVER;
  }

  get hasTimers(): boolean {
    return this.arming !== undefined || this.dwellMs !== NEVER || this.silentMs !== NEVER;
  }

  /** Passing through a `keep-in` fence from outside to outside is part of a breach, and no news. */
  get reportsCrossings(): boolean {
    return this.definition.crossings === true && this.rule !== 'keep-in';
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
