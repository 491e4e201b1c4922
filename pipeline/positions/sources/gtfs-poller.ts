import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { GtfsRealtimeSettings } from '../../../schemas/settings.ts';
import { every } from '../../concurrency/every.ts';
import type { Stop } from '../../ports/log.ts';
import type { Context } from '../../stream/context.ts';
import type { JsonObject } from '../../text/values.ts';
import type { ConnectionState, OpenConnection } from '../connections.ts';
import { entitiesOf, type FeedPosition, positionsOfFeed, timeOfFeed, vehiclesOf } from '../gtfs-feed.ts';
import { FeedFault, fetchFeed } from './gtfs-fetch.ts';

/** Digests of the vehicles in the last poll. They are saved, or each would seem to report again after a restart. */
const LAST_POLL = { table: 'gtfs-realtime', key: 'last-poll' };
const TIMEOUT_MS = 20_000;
/** Timers wait for a poll that takes longer than this. */
const SLOW_POLL_MS = 3000;
/** A feed whose own time stands still for longer is down, though its server answers. */
const FROZEN_MS = 90_000;
const MAX_CLOSE_MS = 2000;

type TakeIn = (positions: FeedPosition[]) => Promise<unknown>;

/** Polls a feed, and passes on the vehicles that have changed. */
export class FeedPoller implements OpenConnection {
  readonly #context: Context;
  readonly #settings: GtfsRealtimeSettings;
  readonly #takeIn: TakeIn;
  readonly #stopPolls: Stop;
  #request = new AbortController();
  #known: Set<string> | undefined;
  #version: { time: unknown; sinceMs: number } | undefined;
  #hasHadVehicles = false;
  #sinceMs = 0;
  #polledAtMs = 0;
  #failures = 0;
  #problem: string | undefined;

  constructor(context: Context, settings: GtfsRealtimeSettings, takeIn: TakeIn) {
    this.#context = context;
    this.#settings = settings;
    this.#takeIn = takeIn;
    this.#stopPolls = every(settings.intervalMs, () => this.#poll(), context.logger);
  }

  state(): ConnectionState {
    const isDue = Date.now() - this.#polledAtMs > this.#settings.intervalMs + SLOW_POLL_MS;
    return this.#failures > 0 || isDue ? { problem: this.#problem } : { sinceMs: this.#sinceMs };
  }

  async close(): Promise<void> {
    const stopped = this.#stopPolls();
    this.#request.abort();
    await Promise.race([stopped, sleep(MAX_CLOSE_MS, undefined, { ref: false })]);
  }

  async #poll(): Promise<void> {
    const request = new AbortController();
    this.#request = request;
    const timer = setTimeout(() => request.abort(), TIMEOUT_MS);
    try {
      await this.#read(await fetchFeed(this.#settings, request.signal));
    } catch (error) {
      this.#failures++;
      this.#problem = error instanceof FeedFault ? error.message : undefined;
      throw error;
    } finally {
      clearTimeout(timer);
    }
    // An outage starts every wait for `silent` afresh. If each lost poll did, a shaky feed would never raise one.
    if (this.#failures > 1 || this.#polledAtMs === 0) this.#sinceMs = Date.now();
    this.#polledAtMs = Date.now();
    this.#failures = 0;
    this.#problem = undefined;
  }

  async #read(feed: JsonObject): Promise<void> {
    const { store } = this.#context.runtime;
    this.#known ??= new Set((await store.get(LAST_POLL.table, [LAST_POLL.key]))[0]?.split(' '));
    const known = this.#known;
    const vehicles = vehiclesOf(feed);
    const digests = vehicles.map(digestOf);
    const changed = vehicles.filter((_, index) => !known.has(digests[index]));
    if (changed.length > 0) {
      await this.#takeIn(positionsOfFeed(feed, changed));
      this.#known = new Set(digests);
      await store.write([{ ...LAST_POLL, value: digests.join(' ') }]);
    }
    const time = timeOfFeed(feed);
    if (!this.#version || changed.length > 0 || time !== this.#version.time) {
      this.#version = { time, sinceMs: Date.now() };
    }
    this.#hasHadVehicles ||= vehicles.length > 0;
    if (!this.#hasHadVehicles && entitiesOf(feed).length > 0) {
      throw new FeedFault('The feed has no vehicle positions. Is it one of trip updates or service alerts?');
    }
    if (vehicles.length > 0 && Date.now() - this.#version.sinceMs > FROZEN_MS) {
      throw new FeedFault(`The feed has not changed since ${new Date(this.#version.sinceMs).toISOString()}.`);
    }
  }
}

function digestOf({ vehicleId, timestamp, latitude, longitude }: FeedPosition): string {
  return hash('sha1', JSON.stringify([vehicleId, timestamp, latitude, longitude]), 'base64').slice(0, 11);
}
