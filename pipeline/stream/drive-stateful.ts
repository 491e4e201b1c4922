import type { Batch } from '../ports/log.ts';
import type { Claim } from '../ports/store.ts';
import type { Context } from './context.ts';
import { type Driver, endOf, noticeReusedOffsets, type Progress, seekBack } from './driver.ts';
import { markAfter } from './read-mark.ts';
import { decodeAll, type Machine, type StatefulTopology } from './topology.ts';

interface Held extends Progress {
  machine: Machine;
  claim: Claim;
}

/** Keeps a machine for each partition, and commits its state, its outputs and its offset together. */
export function driveStateful(topology: StatefulTopology, context: Context): Driver {
  const partitions = new Map<number, Held>();

  async function load(partition: number): Promise<Held> {
    const machine = topology.open(context, partition);
    const claim = await context.runtime.store.claim(topology.name, partition, (entries) =>
      machine.restore(entries),
    );
    machine.start?.();
    return { machine, claim, nextOffset: claim.nextOffset, mark: claim.mark, hasSought: false };
  }

  async function advance(held: Held, batch: Batch): Promise<number> {
    noticeReusedOffsets(held, batch, context.runtime.log, topology.source);
    const nextOffset = held.nextOffset ?? 0;
    if (seekBack(held, batch)) return nextOffset;
    const records = batch.records.filter((record) => record.offset >= nextOffset);
    if (records.length === 0) return endOf(batch);
    await context.syncCatalogue();
    const messages = decodeAll(topology, records, context);
    await held.machine.prefetch?.(messages, Date.now());
    const { resumeAt = endOf(batch), ...step } = held.machine.decide(messages, Date.now());
    held.mark = markAfter(
      records.filter(({ offset }) => offset < resumeAt),
      held.mark,
    );
    const isCommitted = await held.claim.commit(step, resumeAt, held.mark);
    if (!isCommitted) throw new Error('Another worker took this partition, or the store lost a commit');
    held.machine.committed?.();
    held.nextOffset = resumeAt;
    held.hasSought = false;
    return held.nextOffset;
  }

  return {
    async load(partition: number): Promise<void> {
      partitions.set(partition, await load(partition));
    },
    async handle(batch: Batch): Promise<number> {
      const held = partitions.get(batch.partition) ?? (await load(batch.partition));
      // After a failure its memory may be ahead of the store, so it is kept only on success.
      partitions.delete(batch.partition);
      const nextOffset = await advance(held, batch);
      partitions.set(batch.partition, held);
      return nextOffset;
    },
    release: (partition: number): void => void partitions.delete(partition),
  };
}
