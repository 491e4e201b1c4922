import kafkajs from 'kafkajs';
import type { BrokerLink } from './broker-link.ts';
import type { Brokers } from './brokers.ts';
import { type Exchange, exchange, refusalType } from './protocol.ts';
import { sharePartitions } from './share-partitions.ts';

const { MemberAssignment, MemberMetadata } = kafkajs.AssignerProtocol;
const ASSIGNER = 'fenceline-sticky';

interface JoinAnswer {
  generationId: number;
  leaderId: string;
  memberId: string;
  members: { memberId: string; memberMetadata: Buffer }[];
}

/** One member's requests to its group's coordinator, in the standard form that Kafka's own tools can show. */
export class Membership {
  readonly #brokers: Brokers;
  readonly #groupId: string;
  readonly #topic: string;
  #link: BrokerLink | undefined;
  #memberId = '';
  #generationId = -1;
  /** How many partitions this member shared out, if it leads the group. */
  #sharedCount: number | undefined;
  #hasLeft = false;

  constructor(brokers: Brokers, groupId: string, topic: string) {
    this.#brokers = brokers;
    this.#groupId = groupId;
    this.#topic = topic;
  }

  /** True when partitions have been added that no member reads. */
  get isOutdated(): boolean {
    return this.#sharedCount !== undefined && this.#sharedCount !== this.#brokers.partitionCount(this.#topic);
  }

  /** `isUnbroken` says that no other member can have read the held partitions meanwhile. */
  async join(held: readonly number[]): Promise<{ partitions: number[]; isUnbroken: boolean }> {
    const { sessionTimeoutMs } = this.#brokers.settings.kafka;
    const previousMemberId = this.#memberId;
    const { generationId, leaderId, memberId, members } = await this.#askToJoin(held);
    this.#memberId = memberId;
    this.#sharedCount = memberId === leaderId ? this.#brokers.partitionCount(this.#topic) : undefined;
    const groupAssignment = this.#sharedCount === undefined ? [] : this.#assign(members, this.#sharedCount);
    const { memberAssignment } = await this.#send(
      exchange<{ memberAssignment: Buffer }>('SyncGroup', {
        groupId: this.#groupId,
        generationId,
        memberId,
        groupAssignment,
      }),
      sessionTimeoutMs,
    );
    const isUnbroken = memberId === previousMemberId && generationId <= this.#generationId + 1;
    this.#generationId = generationId;
    return {
      partitions: MemberAssignment.decode(memberAssignment)?.assignment[this.#topic] ?? [],
      isUnbroken,
    };
  }

  async heartbeat(): Promise<void> {
    await this.#send(exchange('Heartbeat', this.#identity()));
  }

  async commit(offsets: ReadonlyMap<number, number>): Promise<void> {
    const partitions = [...offsets].map(([partition, offset]) => ({ partition, offset }));
    await this.#send(
      exchange('OffsetCommit', { ...this.#identity(), topics: [{ topic: this.#topic, partitions }] }),
    );
  }

  /** Ends whatever request is out, and tells the group, so that it need not wait for the session to end. */
  async leave(): Promise<void> {
    this.#hasLeft = true;
    this.#link?.close();
    if (!this.#link || !this.#memberId) return;
    await this.#brokers.ask(this.#link.address, exchange('LeaveGroup', this.#identity()));
  }

  async #askToJoin(held: readonly number[]): Promise<JoinAnswer> {
    const { sessionTimeoutMs } = this.#brokers.settings.kafka;
    const userData = Buffer.from(JSON.stringify(held));
    const metadata = MemberMetadata.encode({ version: 0, topics: [this.#topic], userData });
    const question = exchange<JoinAnswer>('JoinGroup', {
      groupId: this.#groupId,
      memberId: this.#memberId,
      sessionTimeout: sessionTimeoutMs,
      rebalanceTimeout: sessionTimeoutMs,
      protocolType: 'consumer',
      groupProtocols: [{ name: ASSIGNER, metadata }],
    });
    try {
      return await this.#send(question, sessionTimeoutMs);
    } catch (error) {
      if (refusalType(error) !== 'MEMBER_ID_REQUIRED') throw error;
      this.#memberId = (error as { memberId: string }).memberId;
      return this.#askToJoin(held);
    }
  }

  #assign(members: JoinAnswer['members'], partitionCount: number): object[] {
    const held = members.map(({ memberId, memberMetadata }): [string, number[]] => [
      memberId,
      JSON.parse(String(MemberMetadata.decode(memberMetadata)?.userData)),
    ]);
    return [...sharePartitions(new Map(held), partitionCount)].map(([memberId, partitions]) => ({
      memberId,
      memberAssignment: MemberAssignment.encode({
        version: 0,
        assignment: { [this.#topic]: partitions },
        userData: Buffer.alloc(0),
      }),
    }));
  }

  #identity(): object {
    return { groupId: this.#groupId, groupGenerationId: this.#generationId, memberId: this.#memberId };
  }

  async #send<Answer>(question: Exchange<Answer>, holdMs = 0): Promise<Answer> {
    const address = await this.#brokers.coordinatorOf(this.#groupId);
    if (this.#hasLeft) throw new Error(`This process has left the group ${this.#groupId}`);
    if (this.#link?.address !== address) {
      this.#link?.close();
      this.#link = this.#brokers.openLink(address);
    }
    try {
      return await this.#link.send(question, holdMs);
    } catch (error) {
      const type = refusalType(error);
      if (type === 'UNKNOWN_MEMBER_ID') this.#memberId = '';
      if (!type || type.includes('COORDINATOR')) this.#brokers.forgetCoordinator(this.#groupId);
      throw error;
    }
  }
}
