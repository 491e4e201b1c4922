import type { Counter, Histogram, Registry } from 'prom-client';
import { ALERT_TYPES } from '../../schemas/rules.ts';
import type { AlertBlock } from './blocks/alert-block.ts';
import type { PositionBlock } from './blocks/position-block.ts';
import { counter, histogram } from './stage-metrics.ts';

const DELAY_BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300];

/** Counts a batch's alerts, and times them. A batch that fails is judged again, so only its commit adds them. */
export class AlertMetrics {
  readonly #raised: Counter;
  readonly #delaySeconds: Histogram;
  readonly #counts = new Uint32Array(ALERT_TYPES.length);
  #receivedAtMs: number | undefined;

  constructor(registry: Registry) {
    this.#raised = counter(registry, 'fenceline_alerts_total', 'Alerts raised', ['type']);
    for (const type of ALERT_TYPES) this.#raised.inc({ type }, 0);
    this.#delaySeconds = histogram(registry, {
      name: 'fenceline_alert_delay_seconds',
      help: 'For each batch that raised alerts, the time from the receipt of its first position until they were published',
      buckets: DELAY_BUCKETS,
    });
  }

  notePositions({ columns }: PositionBlock): void {
    this.#receivedAtMs ??= columns.receivedAtMs[0];
  }

  noteAlerts({ columns: { typeNumber, superseded }, rowCount }: AlertBlock): void {
    for (let row = 0; row < rowCount; row++) if (!superseded[row]) this.#counts[typeNumber[row]]++;
  }

  commit(): void {
    for (const [number, count] of this.#counts.entries())
      if (count > 0) this.#raised.inc({ type: ALERT_TYPES[number] }, count);
    if (this.#receivedAtMs && this.#counts.some((count) => count > 0))
      this.#delaySeconds.observe(Math.max(0, Date.now() - this.#receivedAtMs) / 1000);
    this.#counts.fill(0);
    this.#receivedAtMs = undefined;
  }
}
