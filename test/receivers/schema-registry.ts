import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { type Answer, startHttpReceiver } from './http-receiver.ts';

export const schemaFixture = (name: string) =>
  fileURLToPath(new URL(`../fixtures/schemas/${name}`, import.meta.url));

const made = JSON.parse(readFileSync(schemaFixture('records.json'), 'utf8'));

/** By name, as Confluent's serializers wrote them. */
export const RECORDS: Record<string, Buffer> = Object.fromEntries(
  Object.entries(made.records).map(([name, hex]) => [name, Buffer.from(String(hex), 'hex')]),
);

export function framed(id: number, ...parts: (Uint8Array | number[])[]) {
  const frame = Buffer.alloc(5);
  frame.writeUInt32BE(id, 1);
  return Buffer.concat([frame, ...parts.map((part) => Buffer.from(part))]);
}

/** A stand-in for the two routes of a schema registry that a consumer needs. It has the schemas of `RECORDS`. */
export async function startSchemaRegistry(login?: string) {
  const schemas = { ...made.schemas };
  const json = (status, body): Answer => ({ status, body: JSON.stringify(body) });
  const receiver = await startHttpReceiver(({ path, headers }) => {
    if (login && headers.authorization !== `Basic ${btoa(login)}`) return json(401, { error_code: 401 });
    const [, id] = /^\/schemas\/ids\/(\d+)$/.exec(path) ?? [];
    const [, subject, version] = /^\/subjects\/([^/]+)\/versions\/(\d+)/.exec(path) ?? [];
    if (!id && !subject) return json(404, { error_code: 404 });
    const found = id ? schemas[id] : made.subjects[`${decodeURIComponent(subject)}/${version}`];
    return found ? json(200, found) : json(404, { error_code: id ? 40403 : 40401 });
  });
  return Object.assign(receiver, { schemas });
}
