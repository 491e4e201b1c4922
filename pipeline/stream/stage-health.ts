/** A failure that passes sooner than this, such as a leader's move, is routine. */
const FAILING_MS = 10_000;

/** Which of a stage's jobs in this process is held up: its reading of the log, or the batch of a partition. */
export type Task = 'reading' | number;

interface Wait {
  sinceMs: number;
  /** Absent while nothing has failed. */
  cause?: string;
}

export type Holdup = Wait & { task: Task };

/** What this process has seen of the stages' progress. It times them on a clock that cannot be set. */
export class StageHealth {
  /** How long a stage may make no progress, when nothing fails. */
  readonly patienceMs: number;
  readonly #tasks = new Map<string, Map<Task, Wait>>();
  readonly #waiting = new Map<string, ((Wait & { offset: number }) | undefined)[]>();
  readonly #unseen = new Map<string, Wait>();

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
      .filter(([, wait]) => this.#isTooLong(wait))
      .map(([task, wait]) => ({ task, ...wait }));
  }

  /** Takes the offset at which work now waits in each partition, whichever process reads it. */
  noteWaiting(stage: string, offsets: readonly (number | undefined)[]): void {
    const waiting = offsets.map((offset, partition) => {
      if (offset === undefined) return undefined;
      const before = this.#waiting.get(stage)?.[partition];
      return before?.offset === offset ? before : { offset, sinceMs: performance.now() };
    });
    this.#waiting.set(stage, waiting);
    this.#unseen.delete(stage);
  }

  /** Takes the reason why those offsets cannot be read. */
  noteUnseen(stage: string, cause: string): void {
    this.#unseen.set(stage, { sinceMs: this.#unseen.get(stage)?.sinceMs ?? performance.now(), cause });
    this.#waiting.delete(stage);
  }

  /** Present if work has waited at one offset for too long, or the offsets have been out of sight. */
  stall(stage: string): Wait | undefined {
    return [this.#unseen.get(stage), ...(this.#waiting.get(stage) ?? [])].find(
      (wait) => wait && this.#isTooLong(wait),
    );
  }

  #isTooLong({ sinceMs, cause }: Wait): boolean {
    return performance.now() - sinceMs >= (cause ? FAILING_MS : this.patienceMs);
  }
}
