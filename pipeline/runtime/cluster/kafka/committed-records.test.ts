import fc from 'fast-check';
import { expect, it } from 'vitest';
import { committedRecords } from './committed-records.ts';

it('keeps exactly the committed records, however transactions interleave', () => {
  const step = fc.tuple(
    fc.constantFrom('1', '2', '3'),
    fc.constantFrom('write', 'write', 'plain', 'commit', 'abort'),
  );
  const keepsCommitted = fc.property(
    fc.array(step, { maxLength: 40, size: 'max' }),
    fc.nat(10),
    (steps, from) => {
      const open = new Map();
      const aborted = new Set();
      const abortedTransactions = [];
      const messages = steps.map(([producerId, action], offset) => {
        const isControlRecord = action === 'commit' || action === 'abort';
        const written = open.get(producerId) ?? [];
        if (action === 'write') open.set(producerId, [...written, offset]);
        if (isControlRecord) open.delete(producerId);
        if (action === 'abort' && written.length > 0) {
          abortedTransactions.push({ producerId, firstOffset: String(written[0]) });
          for (const each of written) aborted.add(each);
        }
        const batchContext = {
          producerId,
          inTransaction: action !== 'plain',
          isControlBatch: isControlRecord,
        };
        return {
          offset: String(offset),
          key: null,
          value: null,
          timestamp: '0',
          isControlRecord,
          batchContext,
        };
      });
      const expected = [...steps.keys()].filter(
        (offset) => offset >= from && !aborted.has(offset) && !messages[offset].isControlRecord,
      );
      const records = committedRecords({ partition: 0, messages, abortedTransactions }, from);
      expect(records.map(({ offset }) => offset)).toEqual(expected);
    },
  );
  fc.assert(keepsCommitted, { seed: 1, numRuns: 300 });
});
