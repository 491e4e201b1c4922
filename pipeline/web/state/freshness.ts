import { computed, signal } from '@preact/signals';

/** An answer that takes longer than this leaves the page behind what is happening. */
const LATE_MS = 5000;

const staleSources = signal<ReadonlySet<object>>(new Set());

/** Whether something on the page shows an old answer, because a newer one failed or is late. */
export const isStale = computed(() => staleSources.value.size > 0);

export function markStale(source: object, isOld: boolean): void {
  const sources = staleSources.peek();
  if (sources.has(source) === isOld) return;
  staleSources.value = new Set(
    isOld ? [...sources, source] : [...sources].filter((other) => other !== source),
  );
}

/** For a task that keeps the map live: the page is stale from when a run fails or is late, until one succeeds. */
export function keepingLive(task: () => Promise<void>): () => Promise<void> {
  return async () => {
    const timer = setTimeout(markStale, LATE_MS, task, true);
    const hasFailed = await task().then(
      () => false,
      () => true,
    );
    clearTimeout(timer);
    markStale(task, hasFailed);
  };
}
