import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { fillVisit, VISITS, VisitRow } from '../../schemas/records/visit.ts';
import { alert, alertBlock, START_MS } from '../../test/history/samples.ts';
import { openEmbeddedHistory } from '../runtime/embedded/history/embedded-history.ts';
import { packRows } from '../stream/blocks/column-writer.ts';
import { decodePacked } from '../stream/messages.ts';
import { packErasure } from '../stream/signals.ts';
import { archiveBlocks } from './archive.ts';

async function openArchive() {
  const folder = mkdtempSync(join(tmpdir(), 'fenceline-archive-'));
  const history = await openEmbeddedHistory(join(folder, 'history.sqlite'));
  onTestFinished(() => history.close().then(() => rmSync(folder, { recursive: true })));
  return async (...values) => {
    await archiveBlocks(
      { runtime: { history } },
      'events',
      values.map((value) => decodePacked({ value })),
    );
    return (await history.search(VISITS, { limit: 9 })).matches.map(({ item }) => [
      item.vehicleId,
      item.durationSeconds,
    ]);
  };
}

const exitOf = (vehicleId) => alert({ vehicleId, type: 'exit', timeMs: START_MS + 5000 });

function revised(vehicleId, changes) {
  const visit = new VisitRow();
  fillVisit(visit, exitOf(vehicleId));
  return Object.assign(visit, changes, { revision: 3 });
}

test('blocks of several records and erasures on one topic take effect in order, however often they are read', async () => {
  const archive = await openArchive();
  const messages = [
    alertBlock(['shortened', 'removed', 'erased'].map(exitOf)),
    packRows(VISITS, [
      revised('shortened', { endMs: START_MS + 2000 }),
      revised('removed', { removed: true }),
    ]),
    packErasure({ vehicleId: 'erased' }),
    alertBlock([alert({ vehicleId: 'erased' })]),
  ];
  for (let round = 0; round < 2; round++) {
    expect(await archive(...messages)).toEqual([
      ['erased', null],
      ['shortened', 2],
    ]);
  }
});

test('a block of a record that this version does not know is refused, not skipped', async () => {
  const archive = await openArchive();
  await expect(archive(packRows({ ...VISITS, name: 'tolls' }, [new VisitRow()]))).rejects.toThrow(
    'A block of tolls was written by a newer Fenceline.',
  );
});
