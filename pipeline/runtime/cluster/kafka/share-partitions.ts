import type { Assigner, Cluster } from 'kafkajs';
import { kafkajs } from './kafkajs-patches.ts';

const { MemberAssignment, MemberMetadata } = kafkajs.AssignerProtocol;
const PROTOCOL = { name: 'fenceline-sticky', version: 0 };

/** Each member tells the group's leader which partitions it holds, and the leader shares them out. */
export function stickyAssigner(cluster: Cluster, topic: string, heldNow: () => number[]): Assigner {
  const { name, version } = PROTOCOL;
  return {
    ...PROTOCOL,
    protocol: ({ topics }) => ({
      name,
      metadata: MemberMetadata.encode({ version, topics, userData: Buffer.from(JSON.stringify(heldNow())) }),
    }),
    async assign({ members }) {
      const held = members.map(({ memberId, memberMetadata }): [string, number[]] => [
        memberId,
        JSON.parse(String(MemberMetadata.decode(memberMetadata)?.userData)),
      ]);
      const shares = sharePartitions(new Map(held), cluster.findTopicPartitionMetadata(topic).length);
      return [...shares].map(([memberId, partitions]) => ({
        memberId,
        memberAssignment: MemberAssignment.encode({
          version,
          assignment: { [topic]: partitions },
          userData: Buffer.alloc(0),
        }),
      }));
    },
  };
}

/**
 * Shares partitions evenly, leaving each with the member that holds it where that is fair: a partition that
 * moves has its state loaded again. Takes and returns each member's partitions.
 */
export function sharePartitions(
  held: ReadonlyMap<string, readonly number[]>,
  partitionCount: number,
): Map<string, number[]> {
  const free = new Set(Array.from({ length: partitionCount }, (_, partition) => partition));
  const members = [...held].sort(([, a], [, b]) => b.length - a.length);
  const shares = members.map(([member, partitions], rank) => {
    const size =
      Math.floor(partitionCount / members.length) + (rank < partitionCount % members.length ? 1 : 0);
    const kept: number[] = [];
    for (const partition of partitions)
      if (kept.length < size && free.delete(partition)) kept.push(partition);
    return { member, size, kept };
  });
  const rest = [...free];
  return new Map(
    shares.map(({ member, size, kept }) => [member, [...kept, ...rest.splice(0, size - kept.length)]]),
  );
}
