import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterEach, beforeEach, expect, it } from 'vitest';
import released from '../../../../test/fixtures/format-1-history.json' with { type: 'json' };
import { position, positionBlock } from '../../../../test/history/samples.ts';
import { openDatabase } from '../database.ts';
import { HistoryFile } from './history-file.ts';

// A history that format 1 wrote, the blocks that it was written from, and the matches that it gave then.
const FIXTURE = gunzipSync(readFileSync('test/fixtures/format-1-history.sqlite.gz'));
const NAMES = Object.keys(released.matches);

let folder: string;
let history: HistoryFile;
const file = () => join(folder, 'history.sqlite');

async function expectKept(isKept = (_item) => true, query = {}, names = NAMES) {
  for (const name of names) {
    const expected = released.matches[name].filter(({ item }) => isKept(item));
    // Format 1 did not show a closing alert's duration.
    for (const { item } of expected)
      if (item.type === 'exit' || item.type === 'clear') item.durationSeconds = expect.any(Number);
    expect((await history.search(name, { limit: 99, ...query })).matches).toEqual(expected);
  }
}

function reopen() {
  history.checkpoint();
  history.close();
  history = new HistoryFile(file());
}

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'fenceline-history-'));
  writeFileSync(file(), FIXTURE);
  history = new HistoryFile(file());
});

afterEach(() => {
  history.close();
  rmSync(folder, { recursive: true });
});

it('gives the same items under the same keys, and knows its old blocks as repeats', async () => {
  await expectKept();
  for (const type of ['visit', 'breach'])
    await expectKept((item) => item.type === type, { types: [type] }, ['visits']);
  await expectKept((item) => item.fenceId === 'zone', { fenceId: 'zone' }, ['alerts', 'visits']);
  for (const [name, block] of Object.entries(released.blocks))
    history.write(name, [Buffer.from(block, 'base64')]);
  reopen();
  await expectKept();
  expect(history.count(undefined)).toEqual({ positions: 4, late: 2, alerts: 6, rejected: 1 });
});

it('erases from old segments', async () => {
  history.erase(NAMES, { vehicleId: 'van' });
  reopen();
  await expectKept((item) => item.vehicleId === 'car');
  expect(history.count(undefined)).toEqual({ positions: 2, late: 1, alerts: 3, rejected: 0 });
});

it('merges an old segment with new rows', async () => {
  history.write('positions', [positionBlock([1, 2, 3].map((latitude) => position({ latitude })))]);
  reopen();
  expect((await history.search('positions', { limit: 1 })).plan.segments).toBe(1);
  for (const vehicleId of ['van', 'car'])
    await expectKept((item) => item.vehicleId === vehicleId, { vehicleId });
});

it('refuses a segment of a newer format', () => {
  const database = openDatabase(file());
  database.exec(`UPDATE segments SET summary = json_set(summary, '$.columns', json('{"format":3}'))`);
  database.close();
  expect(() => new HistoryFile(file())).toThrow('The history was written by a newer Fenceline, in format 3.');
});
