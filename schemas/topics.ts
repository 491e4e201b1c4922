export interface TopicShape {
  /** Whether it is spread over the configured number of partitions, or has one and so a total order. */
  spread: boolean;
  /** Whether it keeps each key's latest value for ever. */
  compacted?: boolean;
}

/** What users produce to and consume from: JSON values. */
export const PUBLIC_TOPICS = {
  telemetry: { spread: true },
  fences: { spread: false, compacted: true },
  orders: { spread: false },
  alerts: { spread: true },
  assignments: { spread: false },
  rejected: { spread: false },
} satisfies Record<string, TopicShape>;

export const TOPICS: Record<Topic, TopicShape> = {
  ...PUBLIC_TOPICS,
  /** Checked fences, vehicles' registrations and keys, which every process holds in memory. */
  catalogue: { spread: false, compacted: true },
  /** Blocks of accepted positions, ticks and erasures. */
  positions: { spread: true },
  /** The same blocks once judged: repeats dropped, owners and lateness marked. Erasures follow them. */
  tracks: { spread: true },
  /** Blocks of alerts, and erasures. */
  events: { spread: true },
  /** Checked orders and answers to them, for dispatch. */
  commands: { spread: false },
};

export type PublicTopic = keyof typeof PUBLIC_TOPICS;
export type Topic = PublicTopic | 'catalogue' | 'positions' | 'tracks' | 'events' | 'commands';
