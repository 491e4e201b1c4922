import type { Stay } from '../stay.ts';

/** When the open visit or breach will have lasted `dwellSeconds`; infinite if no `dwell` is to come. */
export function dwellDeadlineMs(stay: Stay): number {
  if (!stay.isOpen || stay.hasDwelt) return Number.POSITIVE_INFINITY;
  const deadlineMs = stay.startMs + stay.fence.dwellMs;
  // An exit that waits to be confirmed may yet be dated before the deadline.
  const mayHaveLeft = stay.pending !== undefined && stay.pending.timeMs < deadlineMs;
  return mayHaveLeft ? Number.POSITIVE_INFINITY : deadlineMs;
}
