import { setTimeout as sleep } from 'node:timers/promises';
import { rootCertificates } from 'node:tls';
import { Agent, request } from 'undici';
import type { SchemaRegistrySettings } from '../../../schemas/settings.ts';
import type { Decode, SchemaText } from './schema.ts';

const TIMEOUT_MS = 5000;
const MAX_CONNECTIONS = 4;
const MAX_ANSWER_BYTES = 16 * 1024 * 1024;
const MAX_REFERENCES = 1000;
const MAX_REMEMBERED_SCHEMAS = 10_000;
/** One node of a registry may not yet have a schema that was registered through another a moment ago. */
const SECOND_TRY_MS = 500;
/** For how long a schema that is missing or unreadable is not asked for again. */
const FAULT_LIFE_MS = 10_000;
/** The registry's codes for no such subject, version and schema. Any other 404 comes from a wrong URL. */
const NOT_FOUND = [40401, 40402, 40403];

interface RegisteredSchema {
  schema: string;
  /** Left out for Avro. */
  schemaType?: string;
  references?: { name: string; subject: string; version: number }[];
}

/** A schema that can be used, or else the reason for rejecting its records. */
export type Lookup = { format: string; decode?: Decode } | { fault: string };

/** No fault of a record's, so its batch must wait. */
class RegistryDown extends Error {}

/** Reads schemas by id through Confluent's REST API. The schema of an id never changes, so each is read once. */
export class SchemaRegistry {
  readonly #settings: SchemaRegistrySettings;
  readonly #agent: Agent;
  readonly #lookups = new Map<number, Promise<Lookup>>();

  constructor(settings: SchemaRegistrySettings, ca?: string) {
    this.#settings = settings;
    this.#agent = new Agent({
      connect: { ca: ca && [ca, ...rootCertificates], timeout: TIMEOUT_MS },
      connections: MAX_CONNECTIONS,
      headersTimeout: TIMEOUT_MS,
      bodyTimeout: TIMEOUT_MS,
      maxResponseSize: MAX_ANSWER_BYTES,
    });
  }

  /** Rejects only if the registry gives no clear answer. */
  lookUp(id: number): Promise<Lookup> {
    const known = this.#lookups.get(id);
    if (known) return known;
    const lookup = this.#load(id);
    if (this.#lookups.size === MAX_REMEMBERED_SCHEMAS) this.#lookups.clear();
    this.#lookups.set(id, lookup);
    const forget = (): boolean => this.#lookups.delete(id);
    lookup.then((found) => 'fault' in found && setTimeout(forget, FAULT_LIFE_MS).unref(), forget);
    return lookup;
  }

  async #load(id: number): Promise<Lookup> {
    const path = `/schemas/ids/${id}`;
    const found = (await this.#get(path)) ?? (await sleep(SECOND_TRY_MS).then(() => this.#get(path)));
    if (!found) return { fault: `the schema registry has no schema with the id ${id}` };
    const format = found.schemaType ?? 'AVRO';
    // Such a record is JSON already, and is checked as any other is.
    if (format === 'JSON') return { format };
    if (format !== 'AVRO' && format !== 'PROTOBUF')
      return { fault: `schema ${id} is of the type ${format}, which Fenceline does not read` };
    const compile: (schema: SchemaText) => Decode =
      format === 'AVRO'
        ? (await import('./avro.ts')).compileAvro
        : (await import('./protobuf.ts')).compileProtobuf;
    try {
      const references = new Map<string, string>();
      await this.#addReferences(found, references, new Set());
      return { format, decode: compile({ text: found.schema, references }) };
    } catch (error) {
      if (error instanceof RegistryDown) throw error;
      return { fault: `schema ${id} cannot be used: ${(error as Error).message}` };
    }
  }

  async #addReferences(
    schema: RegisteredSchema,
    texts: Map<string, string>,
    seen: Set<string>,
  ): Promise<void> {
    for (const { name, subject, version } of schema.references ?? []) {
      if (seen.has(name)) continue;
      if (seen.add(name).size > MAX_REFERENCES) throw new Error(`it has over ${MAX_REFERENCES} references`);
      const found = await this.#get(
        `/subjects/${encodeURIComponent(subject)}/versions/${version}?deleted=true`,
      );
      if (!found) throw new Error(`the registry lacks version ${version} of ${subject}, to which it refers`);
      await this.#addReferences(found, texts, seen);
      texts.set(name, found.schema);
    }
  }

  /** Undefined if the registry says that there is none. */
  async #get(path: string): Promise<RegisteredSchema | undefined> {
    const { url, login } = this.#settings;
    const headers = {
      accept: 'application/vnd.schemaregistry.v1+json, application/json',
      ...(login && { authorization: `Basic ${Buffer.from(login).toString('base64')}` }),
    };
    const down = (cause: string): Error => new RegistryDown(`The schema registry at ${url} ${cause}.`);
    const { statusCode, body } = await request(url + path, { headers, dispatcher: this.#agent }).catch(
      (error) => {
        throw down(`cannot be reached: ${error.message || error.code}`);
      },
    );
    const answer = ((await body.json().catch(() => null)) ?? {}) as RegisteredSchema & { error_code: number };
    if (statusCode === 200 && typeof answer.schema === 'string') return answer;
    if (statusCode === 404 && NOT_FOUND.includes(answer.error_code)) return undefined;
    if (statusCode === 401 || statusCode === 403)
      throw down(`answered ${statusCode}: check its login and rights`);
    throw down(`answered ${statusCode} with no schema${statusCode < 429 ? ': check its URL' : ''}`);
  }
}
