/** This many of an owner's messages are due at once. */
const BURST = 100;
const SPACING_MS = 1;

/**
 * Spreads out an owner's burst of messages, in their order. Queues are first in, first out, so a burst that was all
 * due at once would stand ahead of everyone else's next message.
 */
export class BurstSpacer {
  readonly #bookedUntilMs = new Map<string, number>();
  #sweptAtMs = 0;

  /** Books a place for one message, and says how long it must wait. */
  waitMs(key: string, nowMs = performance.now()): number {
    const untilMs = this.#freeAtMs(key, nowMs) + SPACING_MS;
    this.#bookedUntilMs.set(key, untilMs);
    return Math.max(0, Math.round(untilMs - nowMs - BURST * SPACING_MS));
  }

  /** Books places for some messages only if none of them would have to wait, and tells whether it did. */
  admits(key: string, count: number, nowMs = performance.now()): boolean {
    const untilMs = this.#freeAtMs(key, nowMs) + count * SPACING_MS;
    if (untilMs > nowMs + BURST * SPACING_MS) return false;
    this.#bookedUntilMs.set(key, untilMs);
    return true;
  }

  #freeAtMs(key: string, nowMs: number): number {
    if (nowMs > this.#sweptAtMs + BURST * SPACING_MS) {
      for (const [other, untilMs] of this.#bookedUntilMs)
        if (untilMs < nowMs) this.#bookedUntilMs.delete(other);
      this.#sweptAtMs = nowMs;
    }
    return Math.max(nowMs, this.#bookedUntilMs.get(key) ?? 0);
  }
}
