import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { withFenceLocks } from './fence-locks.ts';

const rows = new Map();
const store = {
  get: async (_table, keys) => keys.map((key) => rows.get(key)),
  async write(changes) {
    if (changes.some(({ key, expected }) => (rows.get(key) ?? null) !== expected)) return false;
    for (const { key, value } of changes) value === null ? rows.delete(key) : rows.set(key, value);
    return true;
  },
};
const locked = (ids, task) =>
  withFenceLocks(
    { runtime: { store }, logger: console },
    ids.map((id) => ({ id })),
    task,
  );

beforeEach(() => {
  rows.clear();
  vi.useFakeTimers({ toFake: ['Date', 'setInterval', 'clearInterval'] });
});
afterEach(() => vi.useRealTimers());

/** Takes a lock, and gives the function that lets it go. */
function hold(id) {
  return new Promise((onHeld) => locked([id], () => new Promise((release) => onHeld(release))));
}

it('keeps a lock for as long as its task runs, and holds up no other fence', async () => {
  const release = await hold('a');
  await vi.advanceTimersByTimeAsync(60_000);
  const task = vi.fn(async () => 'done');
  const waiting = locked(['b', 'a'], task);
  expect(await locked(['c'], async () => 'free')).toBe('free');
  expect(task).not.toHaveBeenCalled();
  release();
  expect(await waiting).toBe('done');
  expect(rows.size).toBe(0);
});

it('takes over the lock of a process that died', async () => {
  await hold('a');
  vi.clearAllTimers();
  vi.setSystemTime(Date.now() + 10_001);
  expect(await locked(['a'], async () => 'done')).toBe('done');
});

it('takes over a lock that was left before the clock was set back', async () => {
  await hold('a');
  vi.clearAllTimers();
  vi.setSystemTime(Date.now() - 3_600_000);
  expect(await locked(['a'], async () => 'done')).toBe('done');
});

it('refuses a task that has waited too long, and frees the locks of one that fails', async () => {
  const release = await hold('a');
  const refused = expect(locked(['a'], async () => {})).rejects.toMatchObject({ kind: 'busy' });
  await vi.advanceTimersByTimeAsync(31_000);
  await refused;
  release();
  await expect(locked(['a'], () => Promise.reject(new Error('bad')))).rejects.toThrow('bad');
  expect(rows.size).toBe(0);
});
