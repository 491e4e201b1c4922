import type { Batch } from '../ports/log.ts';
import type { Claim, Step } from '../ports/store.ts';
import type { Context } from './context.ts';
import { type Driver, endOf, noticeReusedOffsets, type Progress, seekBack } from './driver.ts';
import { EntriesWriter } from './entries.ts';
import { markAfter } from './read-mark.ts';
import { decodeAll, type StatelessTopology } from './topology.ts';

/** A worker that has heard nothing from the store for this long may have been frozen, and replaced. */
const TRUSTED_FOR_MS = 1000;
const NO_CHANGE: Step = { entries: new EntriesWriter().finish(), outputs: [] };

interface Bookmark extends Progress {
  claim: Claim;
  nextOffset: number;
  confirmedAtMs: number;
}

/**
 * Drives a stateless stage, and saves its offset in the store behind each batch. Kafka's offsets cannot tell that Redis
 * has lost the batch's work, nor that a replaced worker has written over its successor's erasure. A refused commit
 * tells both, and the partition is then read again from before that batch.
 */
export function driveBookmarked(topology: StatelessTopology, context: Context): Driver {
  const bookmarks = new Map<number, Bookmark>();
  /** Where each batch began that was started, and is not known to have landed in its turn. */
  const unconfirmed = new Map<number, number>();

  async function take({ partition, records }: Batch): Promise<Bookmark> {
    const claim = await context.runtime.store.claim(topology.name, partition, () => {});
    const nextOffset = Math.min(
      claim.nextOffset ?? records[0].offset,
      unconfirmed.get(partition) ?? Infinity,
    );
    const bookmark = { claim, nextOffset, mark: claim.mark, hasSought: false, confirmedAtMs: 0 };
    if (!(await move(bookmark, nextOffset))) return take({ partition, records });
    unconfirmed.delete(partition);
    return bookmark;
  }

  async function advance(bookmark: Bookmark, batch: Batch): Promise<number> {
    const { partition } = batch;
    noticeReusedOffsets(bookmark, batch, context.runtime.log, topology.source);
    const records = batch.records.filter(({ offset }) => offset >= bookmark.nextOffset);
    if (records.length === 0 || seekBack(bookmark, batch)) {
      bookmarks.set(partition, bookmark);
      return Math.min(bookmark.nextOffset, endOf(batch));
    }
    // The history refuses a replaced worker's writes, so it has nothing to mend.
    if (!topology.feedsView) unconfirmed.set(partition, records[0].offset);
    const confirm = async (): Promise<void> => {
      if (!(await move(bookmark, bookmark.nextOffset)))
        throw new Error('Another worker took this partition, or the store lost a commit');
    };
    await topology.handle({ partition, records: decodeAll(topology, records, context) }, context, confirm);
    bookmark.mark = markAfter(records, bookmark.mark);
    const current = (await move(bookmark, endOf(batch))) ? bookmark : await take(batch);
    unconfirmed.delete(partition);
    bookmarks.set(partition, current);
    return current.nextOffset;
  }

  return {
    async handle(batch: Batch): Promise<number> {
      const held = bookmarks.get(batch.partition);
      bookmarks.delete(batch.partition);
      const stands =
        held && (Date.now() - held.confirmedAtMs < TRUSTED_FOR_MS || (await move(held, held.nextOffset)));
      return advance(stands ? held : await take(batch), batch);
    },
    release(partition: number): void {
      bookmarks.delete(partition);
      unconfirmed.delete(partition);
    },
  };
}

async function move(bookmark: Bookmark, nextOffset: number): Promise<boolean> {
  const confirmedAtMs = Date.now();
  if (!(await bookmark.claim.commit(NO_CHANGE, nextOffset, bookmark.mark))) return false;
  if (nextOffset > bookmark.nextOffset) bookmark.hasSought = false;
  Object.assign(bookmark, { nextOffset, confirmedAtMs });
  return true;
}
