export interface TopicShape {
  /** Whether it is spread over the configured number of partitions, or has one and so a total order. */
  spread: boolean;
  /** Whether it keeps each key's latest value for ever. */
  compacted?: boolean;
  /**
   * For a compacted topic: the topic whose records are judged by its values. A key's former value is kept until
   * that topic's consumers have finished the records that came before the change.
   */
  governs?: Topic;
  /** Whether new work enters the pipeline here, in bulk. Its writers are held back when the workers fall behind. */
  inlet?: boolean;
  /** How many bytes of its latest records the embedded log keeps once they are read, for streams to resume from. */
  keptBytes?: number;
}

const RESUMABLE_BYTES = 8 * 1024 * 1024;

/** What users produce to and consume from: JSON values. */
export const PUBLIC_TOPICS = {
  telemetry: { spread: true },
  fences: { spread: false, compacted: true },
  orders: { spread: false },
  alerts: { spread: true },
  assignments: { spread: false, keptBytes: RESUMABLE_BYTES },
  rejected: { spread: false },
} satisfies Record<string, Omit<TopicShape, 'governs'>>;

export const TOPICS: Record<Topic, TopicShape> = {
  ...PUBLIC_TOPICS,
  /** Checked fences, vehicles' registrations and keys, which every process holds in memory. */
  catalogue: { spread: false, compacted: true, governs: 'positions' },
  /** Blocks of accepted positions, ticks and erasures. */
  positions: { spread: true, inlet: true },
  /** The same blocks once judged: repeats dropped, owners and lateness marked. Erasures follow them. */
  tracks: { spread: true },
  /** Blocks of alerts, and erasures. */
  events: { spread: true, keptBytes: RESUMABLE_BYTES },
  /** Positions of the vehicles that `around` fences concern, from every partition, and the signals between them. */
  nearby: { spread: false },
  /** Checked orders and answers to them, for dispatch. */
  commands: { spread: false },
  /** A copy of the store, from which a Redis that loses data is rebuilt. It stays empty in one process. */
  changelog: { spread: false, compacted: true },
};

export type PublicTopic = keyof typeof PUBLIC_TOPICS;
export type Topic =
  PublicTopic | 'catalogue' | 'positions' | 'tracks' | 'events' | 'nearby' | 'commands' | 'changelog';
