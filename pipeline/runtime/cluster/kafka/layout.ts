import { randomUUID } from 'node:crypto';
import { FORMAT_VERSION } from '../../../../schemas/format.ts';
import { TOPICS, type Topic } from '../../../../schemas/topics.ts';
import type { Brokers } from './brokers.ts';
import {
  createTopics,
  KEEP_CHANGES,
  keepChanges,
  OWN_CONFIGS,
  readConfig,
  requireCompacted,
  SetUpError,
  type TopicPlan,
  withAdmin,
} from './create-topics.ts';
import { startFollower } from './follower.ts';
import type { Producer } from './producer.ts';
import { ALL_TOPICS, isPublic, OWN_TOPICS, topicNames } from './topic-names.ts';

/** Redis holds offsets in these. Any other topic may be new in this version. */
const READ_BY_OFFSET: readonly Topic[] = ['catalogue', 'positions', 'tracks', 'events', 'commands'];

/** What was settled at the first set-up. It is kept in Kafka, so it lasts exactly as long as the data. */
export interface ClusterLayout {
  /** Of our own spread topics. Vehicles are hashed over this many, whatever is added later. */
  partitions: number;
  /** Changes when our topics are made anew, after which an offset that was saved elsewhere means nothing. */
  logId: string;
  /** The storage format of the data in all three servers. */
  format: number;
}

interface LayoutRecord extends Omit<ClusterLayout, 'format'> {
  /** Format 1 wrote none. */
  format?: number;
  /** Set on a later record, which says that lost topics were made again. */
  isRemake: boolean;
}

/** Creates the missing topics. Processes may do this at the same time: the first record of the layout counts. */
export async function settleLayout(
  brokers: Brokers,
  producer: Producer,
): Promise<{ layout: ClusterLayout; created: TopicPlan[]; warnings: string[] }> {
  const names = topicNames(brokers.settings);
  await brokers.refresh();
  const known = await readLayout(brokers);
  if (known && known.format > FORMAT_VERSION) {
    throw new SetUpError(
      `The data under the prefix ${brokers.settings.prefix} has storage format ${known.format}, and this version of ` +
        `Fenceline reads formats up to ${FORMAT_VERSION}. Run the newer version that wrote it.`,
    );
  }
  const { partitions: configured } = brokers.settings.kafka;
  const ownPartitions = known?.partitions ?? (brokers.partitionCount(names.positions) || configured);
  const planOf = (topic: Topic): TopicPlan => ({
    name: names[topic],
    partitions: !TOPICS[topic].spread ? 1 : isPublic(topic) ? configured : ownPartitions,
    compacted: TOPICS[topic].compacted ?? false,
    configs: OWN_CONFIGS[topic],
  });
  const layoutPlan = { name: names.layout, partitions: 1, compacted: true };
  const created = await createTopics(brokers, [...ALL_TOPICS.map(planOf), layoutPlan]);
  const warnings = await checkConfigs(brokers, known?.format === 1);

  const counts = OWN_TOPICS.filter((topic) => TOPICS[topic].spread).map((topic) =>
    brokers.partitionCount(names[topic]),
  );
  const partitions = Math.min(...counts);
  if (known && partitions < known.partitions) {
    throw new SetUpError(
      `${names.positions}, ${names.tracks} and ${names.events} need ${known.partitions} partitions each.`,
    );
  }
  const isRemake =
    known !== undefined && READ_BY_OFFSET.some((topic) => created.some(({ name }) => name === names[topic]));
  if (known && !isRemake) return { layout: known, created, warnings };

  const layout = { partitions, logId: randomUUID(), format: known?.format ?? FORMAT_VERSION };
  await writeNote(brokers, producer, { ...layout, isRemake } satisfies LayoutRecord);
  return { layout: (await readLayout(brokers)) ?? layout, created, warnings };
}

/** Checks the settings of the topics that must keep their records, and returns any warning about them. */
function checkConfigs(brokers: Brokers, isFormat1: boolean): Promise<string[]> {
  const { catalogue, changelog, layout } = topicNames(brokers.settings);
  return withAdmin(brokers, async (admin) => {
    const config = await readConfig(admin, catalogue);
    requireCompacted(catalogue, config);
    for (const name of [changelog, layout]) requireCompacted(name, await readConfig(admin, name));
    // Format 1 made the catalogue without this setting. That is all there is to go by if settings cannot be read.
    if (config ? await keepChanges(admin, catalogue, config) : !isFormat1) return [];
    return [
      `Could not make ${catalogue} keep a week of changes to fences, which a worker needs if it reads positions ` +
        `again. Run: kafka-configs.sh --bootstrap-server ${brokers.settings.kafka.brokers[0]} --alter ` +
        `--entity-type topics --entity-name ${catalogue} --add-config ${KEEP_CHANGES.name}=${KEEP_CHANGES.value}`,
    ];
  });
}

/** Records durably that the data now has this format. It is safe to repeat, and never lowers the format. */
export async function raiseFormat(
  brokers: Brokers,
  producer: Producer,
  layout: ClusterLayout,
  format: number,
): Promise<void> {
  if (format <= layout.format) return;
  await writeNote(brokers, producer, { ...layout, format, isRemake: false } satisfies LayoutRecord);
  layout.format = format;
}

/** Adds to the layout topic. Each record has a key of its own, so compaction keeps them all. */
export function writeNote(brokers: Brokers, producer: Producer, note: object): Promise<void> {
  const topic = topicNames(brokers.settings).layout;
  return producer.send([{ topic, partition: 0, key: randomUUID(), value: JSON.stringify(note) }]);
}

/** All that the layout topic holds, in order. Its records are of several kinds. */
export async function readNotes<Note>(brokers: Brokers): Promise<Partial<Note>[]> {
  const topic = topicNames(brokers.settings).layout;
  if (brokers.partitionCount(topic) === 0) return [];
  const values: (Uint8Array | null)[] = [];
  const follower = await startFollower(brokers, topic, {
    from: 'start',
    handle: ({ records }) => void values.push(...records.map(({ value }) => value)),
  });
  await follower.catchUp().finally(follower.stop);
  return values.map((value) => JSON.parse(String(value)));
}

async function readLayout(brokers: Brokers): Promise<ClusterLayout | undefined> {
  const records = (await readNotes<LayoutRecord>(brokers)).filter(
    (note): note is LayoutRecord => 'logId' in note,
  );
  if (records.length === 0) return undefined;
  const { partitions } = records[0];
  const { logId } = records.findLast(({ isRemake }) => isRemake) ?? records[0];
  return { partitions, logId, format: Math.max(...records.map(({ format = 1 }) => format)) };
}
