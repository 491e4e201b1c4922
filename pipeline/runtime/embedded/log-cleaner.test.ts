import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { AlertBlockWriter, AlertRow, packAlerts, unpackAlerts } from '../../stream/blocks/alert-block.ts';
import { pack } from '../../stream/blocks/packing.ts';
import { packErasure } from '../../stream/signals.ts';
import { openDatabase } from './database.ts';
import { splitRecords } from './joined-records.ts';
import { Storage } from './storage.ts';

function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'fenceline-log-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

function openLog(file = ':memory:') {
  const storage = new Storage(file);
  const ends = () => Object.fromEntries(storage.bounds().map(({ topic, endOffset }) => [topic, endOffset]));
  const read = (topic) => splitRecords(topic, storage.readLog(topic, 0, ends()[topic]));
  return {
    storage,
    ends,
    read,
    append(topic, ...items) {
      const first = ends()[topic];
      const records = items.map(([key, value], index) => {
        const bytes = typeof value === 'string' ? Buffer.from(value) : value;
        return { topic, offset: first + index, key, value: bytes, timeMs: 0, weight: 1 };
      });
      storage.write([{ records }]);
    },
    finish: (topic, nextOffset = ends()[topic]) =>
      storage.write([{ cursors: [{ group: 'worker', topic, nextOffset, feedsView: false }] }]),
    catalogue: () => read('catalogue').map(({ key, value }) => [key, value && Buffer.from(value).toString()]),
    trim: () => storage.clean(ends()),
    scrub: () => storage.clean(ends(), ends()),
  };
}

const holds = (folder, text) =>
  readdirSync(folder).some((name) => readFileSync(join(folder, name)).includes(text));

test('every file asks macOS for a full sync, at commits and at checkpoints', () => {
  const database = openDatabase(join(scratchFolder(), 'any.sqlite'));
  const values = ['fullfsync', 'checkpoint_fullfsync', 'synchronous'].map(
    (name) => database.prepare(`PRAGMA ${name}`).get()[name],
  );
  expect(values).toEqual([1, 1, 2]);
  database.close();
});

test("a fence's former version stays, across a restart, until the positions before the edit are judged", async () => {
  const file = join(scratchFolder(), 'log.sqlite');
  let log = openLog(file);
  const edits = [
    ['depot', 'old'],
    ['yard', 'old'],
    ['depot', 'new'],
    ['yard', null],
  ];
  log.append('catalogue', ...edits.slice(0, 2));
  log.append('positions', [null, 'before the edits']);
  log.append('catalogue', ...edits.slice(2));
  expect([await log.trim(), await log.scrub()]).toEqual([false, false]);
  await log.storage.close();
  log = openLog(file);
  await log.trim();
  expect(log.catalogue()).toEqual(edits);
  log.finish('positions');
  expect(await log.trim()).toBe(true);
  expect(log.catalogue()).toEqual([['depot', 'new']]);
  await log.storage.close();
});

test('whatever the order of edits, progress and trims, an unread position finds the values of its time', async () => {
  const step = fc.oneof(
    fc.tuple(fc.constantFrom('a', 'b', 'c'), fc.option(fc.nat().map(String), { freq: 3 })),
    fc.constantFrom('position', 'judge', 'trim'),
  );
  const valuesOf = (records) => {
    const latest = new Map(records.map(({ key, value }) => [key, value && Buffer.from(value).toString()]));
    return Object.fromEntries([...latest].filter(([, value]) => value));
  };
  const check = async (steps) => {
    const log = openLog();
    const unread = [];
    let judgedCount = 0;
    for (const step of steps) {
      if (step === 'position') {
        unread.push({ version: log.ends().catalogue, values: valuesOf(log.read('catalogue')) });
        log.append('positions', [null, 'position']);
      } else if (step === 'trim') await log.trim();
      else if (step !== 'judge') log.append('catalogue', step);
      else if (unread.shift()) log.finish('positions', ++judgedCount);
    }
    const records = log.read('catalogue');
    for (const { version, values } of unread) {
      expect(valuesOf(records.filter(({ offset }) => offset < version))).toEqual(values);
    }
    log.finish('positions');
    await log.trim();
    expect(log.catalogue().sort()).toEqual(Object.entries(valuesOf(records)).sort());
    await log.storage.close();
  };
  await fc.assert(fc.asyncProperty(fc.array(step, { maxLength: 40, size: 'max' }), check), {
    seed: 5,
    numRuns: 60,
  });
});

test('the file does not grow under steady edits, though the worker is always a little behind', async () => {
  const file = join(scratchFolder(), 'log.sqlite');
  const log = openLog(file);
  for (let round = 0; round < 60; round++) {
    log.finish('positions');
    log.append(
      'catalogue',
      ...Array.from({ length: 100 }, (_, index) => [`fence-${index % 10}`, 'x'.repeat(2000)]),
    );
    log.append('positions', [null, 'position']);
    await log.trim();
    expect(log.catalogue().length).toBeLessThanOrEqual(110);
  }
  await log.storage.close();
  expect(statSync(file).size).toBeLessThan(1_000_000);
});

test.for([false, true])(
  'a scrub that a worker holds up is finished later, and keeps other alerts in place (restart: %s)',
  async (restarts) => {
    const folder = scratchFolder();
    let log = openLog(join(folder, 'log.sqlite'));
    const block = (vehicleIds) => {
      const writer = new AlertBlockWriter();
      for (const vehicleId of vehicleIds)
        writer.add(Object.assign(new AlertRow(), { vehicleId, timeMs: Math.PI, fenceLabel: '["","f",0]' }));
      return [null, packAlerts(writer.finish())];
    };
    const fleets = Array.from({ length: 300 }, (_, size) => [
      ...Array.from({ length: size }, (_, index) => `kept-vehicle-${index}`),
      'forget-me',
      'last',
    ]);
    log.finish('events');
    log.append('events', [null, pack('rows', { record: 'stops', vehicleIds: ['forget-me'] })]);
    log.append('events', ...fleets.map(block), [null, packErasure({ vehicleId: 'forget-me' })]);
    log.append('positions', [null, 'forget-me']);
    log.append('catalogue', ['tether:forget-me', 'forget-me'], ['tether:forget-me', null]);
    expect(await log.scrub()).toBe(false);
    if (restarts) {
      await log.storage.close();
      log = openLog(join(folder, 'log.sqlite'));
    }
    log.finish('events');
    log.finish('positions');
    expect(await log.trim()).toBe(true);
    expect(holds(folder, 'forget-me')).toBe(false);
    expect(log.read('events').map(({ value }) => value && unpackAlerts(value).vehicleIds)).toEqual([
      null,
      ...fleets.map((ids) => ids.map((id) => (id === 'forget-me' ? '' : id))),
      null,
    ]);
    await log.storage.close();
  },
);

test("a format 1 log keeps its records, its cursors and its topics' ends, and then holds former versions", async () => {
  const file = join(scratchFolder(), 'log.sqlite');
  writeFileSync(file, gunzipSync(readFileSync('test/fixtures/format-1/log.sqlite.gz')));
  const old = openDatabase(file);
  old.exec("UPDATE sqlite_sequence SET seq = 999 WHERE name = 'log_catalogue'");
  const rows = old.prepare('SELECT key, value FROM log_catalogue ORDER BY offset').all();
  const cursors = old.prepare('SELECT * FROM cursors').all();
  old.close();
  const upgraded = openLog(file).storage;
  await upgraded.upgrade();
  await upgraded.close();

  const log = openLog(file);
  expect(log.ends().catalogue).toBe(1000);
  expect(cursors.map(({ reader, topic }) => log.storage.cursor(reader, topic))).toEqual(
    // The stage `locate` is no more, and its cursor would keep `tracks` from being trimmed.
    cursors.map(({ reader, next_offset }) => (reader === 'locate' ? undefined : next_offset)),
  );
  log.append('catalogue', [rows[0].key, 'new']);
  expect(log.catalogue()).toEqual([
    ...rows.map(({ key, value }) => [key, value && Buffer.from(value).toString()]),
    [rows[0].key, 'new'],
  ]);
  await log.storage.close();
});
