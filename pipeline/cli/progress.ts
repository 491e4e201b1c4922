const QUIET_START_MS = 1000;
const TERMINAL_INTERVAL_MS = 200;
const LOG_INTERVAL_MS = 5000;

export interface Progress {
  /** Cheap to call often: the text is asked for only when it is shown. */
  update(describe: () => string): void;
  finish(): void;
}

/** Shows progress on standard error. On a terminal it rewrites one line. Elsewhere it adds a line now and then. */
export function startProgress(): Progress {
  const { isTTY } = process.stderr;
  let dueAtMs = Date.now() + (isTTY ? QUIET_START_MS : LOG_INTERVAL_MS);
  let isShown = false;
  return {
    update(describe: () => string): void {
      if (Date.now() < dueAtMs) return;
      dueAtMs = Date.now() + (isTTY ? TERMINAL_INTERVAL_MS : LOG_INTERVAL_MS);
      isShown = true;
      process.stderr.write(isTTY ? `\r${describe()}\x1b[K` : `${describe()}\n`);
    },
    finish(): void {
      if (isTTY && isShown) process.stderr.write('\r\x1b[K');
      isShown = false;
    },
  };
}
