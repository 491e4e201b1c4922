import type { Topic } from '../../../schemas/topics.ts';
import type { RowChange } from '../../ports/store.ts';

/** Changes that take effect together. The storage thread commits many of these in one transaction. */
export interface Write {
  records?: StoredRecord[];
  /** If any of these rows does not hold its `expected` value, no part of this write takes effect. */
  rows?: readonly RowChange[];
  journal?: { name: string; packedKeys: Uint8Array; bytes: Uint8Array };
  cursors?: Cursor[];
}

export interface StoredRecord {
  topic: Topic;
  offset: number;
  key: string | null;
  value: Uint8Array | null;
  timeMs: number;
  weight: number;
}

export interface Cursor {
  group: string;
  topic: Topic;
  nextOffset: number;
  /** Whether its group feeds a view. Such a cursor moves only at a checkpoint, once the view is saved. */
  feedsView: boolean;
}
