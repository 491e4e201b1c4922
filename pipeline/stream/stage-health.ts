/** A failure that passes sooner than this, such as a leader's move, is routine. */
const FAILING_MS = 10_000;

/** Which of a stage's jobs in this process is held up: its reading of the log, or the batch of a partition. */
export type Task = 'reading' | number;

export interface Holdup {
  task: Task;
  /** Absent while nothing has failed. */
  cause?: string;
}

/** What this process has seen of the stages' progress. It times them on a clock that cannot be set. */
export class StageHealth {
  /** How long a stage may make no progress, when nothing fails. */
  readonly patienceMs: number;
  readonly #tasks = new Map<string, Map<Task, { sinceMs: number; cause?: string }>>();
  readonly #waiting = new Map<string, ({ offset: number; sinceMs: number } | undefined)[]>();

  /** A killed worker's partitions wait for its session to end, and then for their state to load. */
  constructor(sessionMs = 10_000) {
    this.patienceMs = sessionMs + 20_000;
  }

  /** Notes that a task is under way, and why it last failed. It is timed from the first such note. */
  hold(stage: string, task: Task, cause?: string): void {
    const tasks = this.#tasks.get(stage) ?? new Map();
    this.#tasks.set(
      stage,
      tasks.set(task, { sinceMs: tasks.get(task)?.sinceMs ?? performance.now(), cause }),
    );
  }

  release(stage: string, task: Task): void {
    this.#tasks.get(stage)?.delete(task);
  }

  /** The stage's tasks in this process that have taken too long. */
  holdups(stage: string): Holdup[] {
    return [...(this.#tasks.get(stage) ?? [])]
      .filter(
        ([, { sinceMs, cause }]) => performance.now() - sinceMs >= (cause ? FAILING_MS : this.patienceMs),
      )
      .map(([task, { cause }]) => ({ task, cause }));
  }

  /** Takes the offset at which work now waits in each partition, and tells whether any has waited there too long. */
  isStalled(stage: string, offsets: readonly (number | undefined)[]): boolean {
    const nowMs = performance.now();
    const waiting = offsets.map((offset, partition) => {
      if (offset === undefined) return undefined;
      const before = this.#waiting.get(stage)?.[partition];
      return before?.offset === offset ? before : { offset, sinceMs: nowMs };
    });
    this.#waiting.set(stage, waiting);
    return waiting.some((work) => work && nowMs - work.sinceMs >= this.patienceMs);
  }
}
