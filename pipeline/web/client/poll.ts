export interface Poll {
  /** Runs the task at once, or as soon as the run under way ends. */
  now(): void;
  stop(): void;
}

/** Repeats a task, never two at once, while the page is visible. A run that fails is tried again in its turn. */
export function poll(task: () => Promise<void>, pauseMs: () => number): Poll {
  let timer: number | undefined;
  let isRunning = false;
  let isWanted = false;
  let isStopped = false;

  async function run(): Promise<void> {
    isWanted = isRunning;
    if (isRunning || isStopped) return;
    clearTimeout(timer);
    isRunning = true;
    if (!document.hidden) await task().catch(() => {});
    isRunning = false;
    timer = window.setTimeout(run, isWanted ? 0 : pauseMs());
  }

  void run();
  return {
    now: () => void run(),
    stop: () => {
      isStopped = true;
    },
  };
}
