import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

const EXIT_IN_MID_QUERY = `
  const { ThreadClient } = require('#built/pipeline/concurrency/thread.js');
  const storage = new ThreadClient('pipeline/runtime/embedded/storage-thread.js', ':memory:');
  const rows = Array.from({ length: 2000 }, (_, key) => ({ table: 't', key: String(key), value: 'v' }));
  storage.call('write', [{ rows }]).then(() => {
    for (let count = 0; count < 30; count++) storage.call('scanRows', 't', { prefix: '', limit: 2000 });
    setTimeout(() => process.exit(0), 5);
  });`;

test('a process that exits while its thread is inside SQLite ends cleanly', async () => {
  const exits = Array.from({ length: 5 }, () =>
    promisify(execFile)(process.execPath, ['-e', EXIT_IN_MID_QUERY]),
  );
  expect(await Promise.all(exits)).toEqual(exits.map(() => ({ stdout: '', stderr: '' })));
});
