import { ThreadClient } from '../concurrency/thread.ts';
import { type AlertBlock, packAlerts } from '../stream/blocks/alert-block.ts';
import { recycleColumns } from '../stream/blocks/column-writer.ts';
import type { LineWriter } from './alert-lines-thread.ts';

/** Enough to keep the thread busy while the next alerts are found, and about 50 MB as text. */
const MAX_BLOCKS_UNDER_WAY = 16;

/** Uses the blocks up. Writing NDJSON costs over half as much as finding the alerts, so a second thread does it meanwhile. */
export async function* alertLines(blocks: Iterable<AlertBlock>): AsyncGenerator<Uint8Array> {
  const thread = new ThreadClient<LineWriter>('pipeline/cli/alert-lines-thread.js');
  const underWay: Promise<Uint8Array>[] = [];
  try {
    for (const block of blocks) {
      const lines = thread.call('write', packAlerts(block));
      recycleColumns(block.columns.timeMs);
      // The reader may leave before it comes to these.
      lines.catch(() => {});
      if (underWay.push(lines) > MAX_BLOCKS_UNDER_WAY) yield* underWay.splice(0, 1);
    }
    yield* underWay;
  } finally {
    await thread.close();
  }
}
