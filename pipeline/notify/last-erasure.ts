import type { LogPlace } from '../../schemas/delivery.ts';
import type { RowChange, Store } from '../ports/store.ts';
import { transact } from './rows.ts';

const TABLE = 'last-erasures';

/**
 * How far a partition's erasures have been carried out. Every alert before that place has had its deliveries recorded.
 * So one that has no record was erased, and a worker that was frozen meanwhile must not record it again.
 */
export interface LastErasure {
  follows(place: LogPlace): boolean;
  /** Makes a write fail if there has been another erasure. */
  guard: RowChange;
}

export async function readLastErasure(store: Store, partition: number): Promise<LastErasure> {
  const key = String(partition);
  const [text = null] = await store.get(TABLE, [key]);
  const last: LogPlace | undefined = text ? JSON.parse(text) : undefined;
  return {
    // Times are compared too, because a log that loses its end uses offsets again.
    follows: ({ offset, timeMs }) => last !== undefined && offset < last.offset && timeMs <= last.timeMs,
    guard: { table: TABLE, key, value: text, expected: text },
  };
}

export function noteErasure(store: Store, partition: number, place: LogPlace): Promise<void> {
  return transact(store, async () => {
    const { follows, guard } = await readLastErasure(store, partition);
    return { changes: follows(place) ? [] : [{ ...guard, value: JSON.stringify(place) }], result: undefined };
  });
}
