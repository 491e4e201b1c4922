import { readFileSync } from 'node:fs';
import { Refusal } from '../../../schemas/refusal.ts';
import type { ClusterSettings, SchemaFile } from '../../../schemas/settings.ts';
import type { LogRecord } from '../../ports/log.ts';
import { parseJsonOrLines, Unreadable } from '../../text/json-text.ts';
import { Budget, type Decode } from './schema.ts';
import type { Lookup, SchemaRegistry } from './schema-registry.ts';

/** A record's value as JSON text, whichever format it came in. */
export type TextOf = (value: Uint8Array) => string | Unreadable;

/** Confluent's framing is a zero, and then the schema's id in four bytes. */
const FRAME_BYTES = 5;
/** Secrets cannot be masked in bytes that cannot be read, so a rejection shows only their start. */
const SHOWN_BYTES = 12;
const FORMAT_NAMES: Record<string, string> = { AVRO: 'Avro', PROTOBUF: 'Protobuf' };
const JSON_OPENERS = Buffer.from('{[');
const BLANKS = Buffer.from('\ufeff \t\r\n');

const decoder = new TextDecoder();
const registries = new WeakMap<ClusterSettings, SchemaRegistry>();
const files = new WeakMap<SchemaFile, Decode>();

/** Fetches the schemas that these records of a users' topic need. It rejects while the registry is down. */
export async function textReader(
  cluster: ClusterSettings | undefined,
  topic: 'telemetry' | 'orders',
  records: readonly LogRecord[],
): Promise<TextOf> {
  const file = cluster?.schemaFiles?.[topic];
  // Unframed Avro may start with a zero too, so a topic with a file is never looked up.
  if (file) return fileReader(file, await loadSchemaFile(file));
  if (!cluster?.schemaRegistry) return plainText;
  const { SchemaRegistry } = await import('./schema-registry.ts');
  const registry =
    registries.get(cluster) ?? new SchemaRegistry(cluster.schemaRegistry, cluster.certificateAuthority);
  registries.set(cluster, registry);
  const ids = new Set<number>();
  for (const { value } of records) if (value && isFramed(value)) ids.add(bufferOf(value).readUInt32BE(1));
  const lookups = await Promise.all([...ids].map(async (id) => [id, await registry.lookUp(id)] as const));
  return framedReader(new Map(lookups));
}

/** Refuses a file that cannot be used, so that a server does not start with one. */
export async function checkSchemaFiles(cluster: ClusterSettings | undefined): Promise<void> {
  for (const file of Object.values(cluster?.schemaFiles ?? {})) if (file) await loadSchemaFile(file);
}

async function loadSchemaFile(file: SchemaFile): Promise<Decode> {
  const { format, path, message } = file;
  try {
    const decode =
      files.get(file) ??
      (format === 'AVRO'
        ? (await import('./avro.ts')).compileAvro({ text: readFileSync(path, 'utf8'), references: new Map() })
        : (await import('./protobuf.ts')).compileProtoFile(path, message));
    files.set(file, decode);
    return decode;
  } catch (error) {
    const cause = (error as Error).message;
    throw new Refusal('invalid', `The ${FORMAT_NAMES[format]} schema ${path} cannot be used: ${cause}.`);
  }
}

function plainText(value: Uint8Array): string | Unreadable {
  if (!isFramed(value)) return decoder.decode(value);
  return unreadable(value, "the record is in a schema registry's framing: set --schema-registry-url");
}

function framedReader(lookups: ReadonlyMap<number, Lookup>): TextOf {
  return (value) => {
    if (!isFramed(value)) return decoder.decode(value);
    const bytes = bufferOf(value);
    const id = bytes.readUInt32BE(1);
    const lookup = lookups.get(id) as Lookup;
    if ('fault' in lookup) return unreadable(value, lookup.fault);
    const payload = bytes.subarray(FRAME_BYTES);
    try {
      return lookup.decode ? decodedText(lookup.decode, payload) : decoder.decode(payload);
    } catch (error) {
      return unreadable(value, misfit(lookup.format, String(id), error));
    }
  };
}

function fileReader({ format, path }: SchemaFile, decode: Decode): TextOf {
  return (value) => {
    if (isJson(value)) return decoder.decode(value);
    try {
      return decodedText(decode, bufferOf(value));
    } catch (error) {
      const hint = isFramed(value) ? ". If it has a registry's framing, use --schema-registry-url alone" : '';
      return unreadable(value, misfit(format, path, error) + hint);
    }
  };
}

function decodedText(decode: Decode, bytes: Buffer): string {
  return JSON.stringify(decode(bytes, new Budget(bytes.length)));
}

function isFramed(value: Uint8Array): boolean {
  return value[0] === 0 && value.length >= FRAME_BYTES;
}

/** The first bytes do not settle it: a Protobuf record may well start with a line break and a brace. */
function isJson(value: Uint8Array): boolean {
  const first = value.find((byte) => !BLANKS.includes(byte));
  if (first === undefined || !JSON_OPENERS.includes(first)) return false;
  // JSON holds no control character but blanks, while most binary records do.
  if (value.some((byte) => byte < 0x20 && !BLANKS.includes(byte))) return false;
  return !(parseJsonOrLines(decoder.decode(value))[0] instanceof Unreadable);
}

function misfit(format: string, schema: string, error: unknown): string {
  return `the record does not fit the ${FORMAT_NAMES[format]} schema ${schema}: ${(error as Error).message}`;
}

function unreadable(value: Uint8Array, reason: string): Unreadable {
  const start = bufferOf(value).toString('hex', 0, SHOWN_BYTES);
  return new Unreadable(`${value.length} bytes, starting ${start}`, reason);
}

function bufferOf({ buffer, byteOffset, byteLength }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, byteLength);
}
