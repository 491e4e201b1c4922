import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { sharedCall } from './shared-call.ts';

it('shares only a call that starts after the question, and outlives a failure', async () => {
  const calls = [];
  const ask = sharedCall(() => new Promise((resolve, reject) => calls.push({ resolve, reject })));
  const early = Promise.all([ask(), ask()]);
  await nextTurn();
  const late = Promise.all([ask(), ask()]);
  calls[0].reject(new Error('down'));
  await expect(early).rejects.toThrow('down');
  await nextTurn();
  calls[1].resolve('fresh');
  expect(await late).toEqual(['fresh', 'fresh']);
  expect(calls).toHaveLength(2);
});
