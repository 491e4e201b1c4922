// kafkajs's connections and request codecs, typed. Its own consumer cannot read outside a group or get past an
// unreadable batch, and it spends more on a record than the whole pipeline does, so we work one layer below it.
// That layer is not its public interface: this is the only file that loads it, and the version is pinned.
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

/** The newest that kafkajs speaks. Every broker from Kafka 2.4 to 4.x takes them. */
const VERSIONS = {
  CreateTopics: 3,
  DescribeConfigs: 2,
  Fetch: 11,
  GroupCoordinator: 2,
  Heartbeat: 3,
  InitProducerId: 1,
  JoinGroup: 5,
  LeaveGroup: 2,
  ListOffsets: 3,
  Metadata: 6,
  OffsetCommit: 5,
  OffsetFetch: 4,
  Produce: 7,
  SyncGroup: 3,
} as const;

/** A request, and how to read its answer. `parse` throws the first error that the answer holds. */
export interface Exchange<Answer> {
  request: { encode(): Promise<Encoder> };
  response: { decode(bytes: Buffer): Promise<Answer>; parse(answer: Answer): Promise<Answer> };
}

export function exchange<Answer>(api: keyof typeof VERSIONS, fields: object): Exchange<Answer> {
  return requests[api].protocol({ version: VERSIONS[api] })(fields);
}

/** Leaves error codes in the answer, so that one partition's or topic's fault costs no other. */
export function withErrorCodes<Answer>({ request, response }: Exchange<Answer>): Exchange<Answer> {
  return { request, response: { decode: response.decode, parse: async (answer) => answer } };
}

export interface ProtocolError extends Error {
  type: string;
  retriable: boolean;
}

/** The name of a broker's refusal, such as `UNKNOWN_MEMBER_ID`; undefined for any other failure. */
export function refusalType(error: unknown): string | undefined {
  return (error as Partial<ProtocolError>).type;
}

export interface Encoder {
  writeInt16(value: number): Encoder;
  writeInt32(value: number): Encoder;
  writeString(value: string | null): Encoder;
  writeBytes(value: Buffer): Encoder;
}

export interface Decoder {
  readInt16(): number;
  readInt32(): number;
  readInt64(): bigint;
  readString(): string;
  readBytes(): Buffer | null;
  readArray<Item>(readItem: () => Item): Item[];
}

export interface Connection {
  requestQueue: { pending: unknown[]; scheduleCheckPendingRequests(): void; destroy(): void };
  connect(): Promise<unknown>;
  authenticate(): Promise<void>;
  setVersions(versions: Record<number, { maxVersion: number }>): void;
  setSupportAuthenticationProtocol(isSupported: boolean): void;
  send<Answer>(exchange: Exchange<Answer>): Promise<Answer>;
}

const { requests } = require('kafkajs/src/protocol/requests');
export const Connection: new (options: object) => Connection = require('kafkajs/src/network/connection');
export const Encoder: new (capacityBytes?: number) => Encoder = require('kafkajs/src/protocol/encoder');
export const Decoder: new (bytes: Buffer) => Decoder = require('kafkajs/src/protocol/decoder');
export const errorOfCode: (code: number) => ProtocolError =
  require('kafkajs/src/protocol/error').createErrorFromCode;
