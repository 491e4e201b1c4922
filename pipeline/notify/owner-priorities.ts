/** Slower than any worker, so that an owner's backlog is not taken to be gone while it still waits. */
const MS_PER_MESSAGE = 20;
const HOLD_MS = 60_000;

interface Backlog {
  endsAtMs: number;
  priority: number;
  heldUntilMs: number;
}

/**
 * Lets an owner with few messages waiting go before one with many: 0 for the first ten, 1 up to a hundred, and so on.
 * An owner keeps a priority until well after that backlog should be gone, or a `clear` could overtake its breach.
 */
export class OwnerPriorities {
  readonly #backlogs = new Map<string, Backlog>();
  #sweptAtMs = 0;

  /** Counts one more message of the owner's. */
  next(key: string, nowMs = performance.now()): number {
    if (nowMs > this.#sweptAtMs + HOLD_MS) {
      for (const [other, { heldUntilMs }] of this.#backlogs)
        if (heldUntilMs < nowMs) this.#backlogs.delete(other);
      this.#sweptAtMs = nowMs;
    }
    const backlog = this.#backlogs.get(key) ?? { endsAtMs: nowMs, priority: 0, heldUntilMs: 0 };
    this.#backlogs.set(key, backlog);
    const waiting = Math.max(0, backlog.endsAtMs - nowMs) / MS_PER_MESSAGE;
    backlog.endsAtMs = nowMs + (waiting + 1) * MS_PER_MESSAGE;
    const priority = Math.floor(Math.log10(Math.max(1, waiting)));
    if (priority >= backlog.priority || nowMs > backlog.heldUntilMs) {
      backlog.priority = priority;
      backlog.heldUntilMs = backlog.endsAtMs + HOLD_MS;
    }
    return backlog.priority;
  }
}
