import type { Brokers } from './brokers.ts';
import { type ClusterLayout, readNotes, writeNote } from './layout.ts';
import type { Producer } from './producer.ts';
import { topicNames } from './topic-names.ts';

/** `fences` is not among them: it holds state, and is always read whole. */
const JOINED_TOPICS = ['telemetry', 'orders'] as const;

/** What one of the users' topics held when Fenceline first started on it. */
export interface FirstStart {
  topic: string;
  timeMs: number;
  /** By partition. Empty if it held nothing that had yet to be read. */
  endOffsets: number[];
}

/** By the topic's name. Processes may do this at the same time: the first note counts. */
export async function settleFirstStarts(
  brokers: Brokers,
  producer: Producer,
  { format }: ClusterLayout,
): Promise<Map<string, FirstStart>> {
  const read = async (): Promise<Map<string, FirstStart>> => {
    const starts = (await readNotes<{ firstStart: FirstStart }>(brokers)).flatMap(
      ({ firstStart }) => firstStart ?? [],
    );
    return new Map(starts.reverse().map((start) => [start.topic, start]));
  };
  const known = await read();
  const topics = JOINED_TOPICS.map((topic) => topicNames(brokers.settings)[topic]).filter(
    (topic) => !known.has(topic),
  );
  for (const topic of topics) {
    const timeMs = Date.now();
    const [starts, ends] = await Promise.all([
      brokers.edgeOffsets(topic, 'start'),
      brokers.edgeOffsets(topic, 'end'),
    ]);
    // Format 1 made no note, but it has started: what waits for the upgrade is news.
    const hasBacklog = format > 1 && ends.some((end, partition) => end > starts[partition]);
    await writeNote(brokers, producer, { firstStart: { topic, timeMs, endOffsets: hasBacklog ? ends : [] } });
  }
  return topics.length > 0 ? read() : known;
}

/** By partition, where a group that has committed nothing begins. It passes over nothing from after the first start. */
export async function startOffsets(
  brokers: Brokers,
  topic: string,
  first: FirstStart | undefined,
): Promise<number[]> {
  const { startAt } = brokers.settings.kafka;
  const oldest = await brokers.edgeOffsets(topic, 'start');
  if (!startAt || !first) return oldest;
  const asked = startAt === 'latest' ? [] : await brokers.offsetsAt(topic, startAt.timeMs);
  return oldest.map((offset, partition) => {
    const end = first.endOffsets[partition] ?? 0;
    return Math.max(offset, asked[partition] >= 0 ? Math.min(asked[partition], end) : end);
  });
}
