/** Lets loops sleep until something changes. A waiter checks its condition first: no wake-up is remembered. */
export class Wakeup {
  readonly #sleepers = new Set<() => void>();

  wait(limitMs?: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.#sleepers.delete(wake);
        resolve();
      };
      const timer = limitMs === undefined ? undefined : setTimeout(wake, Math.max(0, limitMs));
      this.#sleepers.add(wake);
    });
  }

  wake(): void {
    for (const wake of this.#sleepers) wake();
  }
}
