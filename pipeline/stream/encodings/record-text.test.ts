import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import avro from 'avsc';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import {
  framed,
  RECORDS,
  schemaFixture,
  startSchemaRegistry,
} from '../../../test/receivers/schema-registry.ts';
import { readClusterSettings } from '../../app/read-settings.ts';
import { checkSchemaFiles, textReader } from './record-text.ts';

const folder = mkdtempSync(join(tmpdir(), 'fenceline-schemas-'));
const settingsOf = (options) => readClusterSettings({ kafkaBrokers: 'localhost:9092', ...options });
const long = (value) => avro.Type.forSchema('long').toBuffer(value);
const recordOf = (type) => JSON.stringify({ type: 'record', name: 'R', fields: [{ name: 'a', type }] });
let registry;
let cluster;
let nextId = 100;

beforeAll(async () => {
  registry = await startSchemaRegistry();
  cluster = settingsOf({ schemaRegistryUrl: registry.url });
});
afterAll(async () => {
  await registry.stop();
  rmSync(folder, { recursive: true });
});

/** Gives the record's values, or else the reason for rejecting it. */
async function read(value, settings = cluster) {
  const text = (await textReader(settings, 'telemetry', [{ value }]))(value);
  return typeof text === 'string' ? JSON.parse(text) : text.reason;
}

function register(schema, schemaType?, references?) {
  registry.schemas[++nextId] = { schema, schemaType, references };
  return nextId;
}

function save(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

describe("what Confluent's serializers write", () => {
  it('reads Avro with logical types, unions, long numbers and a reference', async () => {
    expect(await read(RECORDS.avroFix)).toEqual({
      vehicle_id: '9007199254740993',
      latitude: 30.2672,
      longitude: -97.7431,
      timestamp: '2026-06-01T08:00:00.123Z',
      speed: 12.5,
      heading: null,
      gear: 'DRIVE',
      driver: { name: 'Zoë', badge: '-9223372036854775808' },
      codes: { a: 'x', b: 7 },
      axles: [12.1, -3],
      serviced: '2026-05-04',
      shift: '06:30:00.000',
      trip: '00000000-0000-0000-0000-000000000007',
      raw: 'AP8=',
    });
    expect((await read(RECORDS.avroLocal)).time).toBe('2026-06-01T10:00:00.000');
  });

  it('reads Protobuf with well-known types, maps and a reference', async () => {
    expect(await read(RECORDS.protoFix)).toEqual({
      vehicle_id: '18446744073709551615',
      latitude: 30.2672,
      longitude: -97.7431,
      timestamp: '2026-06-01T08:00:00.123Z',
      speed: 12.1,
      heading: 0,
      gear: 'GEAR_DRIVE',
      driver: { name: 'Zoë', badge: 7 },
      codes: { '-5': 'x' },
      axles: [1, -2],
      riders: 0,
      idle: 90.5,
      extra: { depot: 'north', stops: [1, null, true] },
      fuel: -12.34,
      raw: 'AP8=',
      door_open: false,
    });
  });

  it('fills in the zeros that proto3 leaves out, and nothing that was not set', async () => {
    expect(await read(RECORDS.protoEquator)).toEqual({
      vehicle_id: 7,
      latitude: 0,
      longitude: 32.5,
      timestamp: '2026-06-01T08:00:00.123Z',
      raw: '',
      door_open: false,
    });
    expect(await read(RECORDS.protoOrder)).toEqual({ order_id: 'o-proto', latitude: 47.1, longitude: 9.2 });
  });

  it('follows message indexes to a nested message', async () => {
    const place = { latitude: 51.5, longitude: 0 };
    expect(await read(RECORDS.protoNested)).toEqual({ courier: 'c-7', place, mode: 'FOOT' });
  });

  it('reads JSON Schema, and plain JSON beside it', async () => {
    expect(await read(RECORDS.jsonFix)).toMatchObject({ vehicleId: 'van-2' });
    expect(await read(Buffer.from('{"a":1}'))).toEqual({ a: 1 });
  });

  it('names the setting that a framed record needs', async () => {
    expect(await read(RECORDS.avroFix, settingsOf({}))).toMatch(/set --schema-registry-url/);
  });
});

describe('other schemas', () => {
  it.each([
    [
      'nanoseconds',
      { type: 'long', logicalType: 'timestamp-nanos' },
      [128, 128, 208, 226, 198, 191, 206, 151, 47],
      '2023-11-14T22:13:20.000Z',
    ],
    [
      'a time that means never',
      { type: 'long', logicalType: 'timestamp-millis' },
      [254, ...Array(8).fill(255), 1],
      '9223372036854775807',
    ],
    ['an unknown logical type', { type: 'long', logicalType: 'odd' }, [14], 7],
    ['a list in blocks of stated size', { type: 'array', items: 'int' }, [3, 4, 2, 4, 2, 6, 0], [1, 2, 3]],
    [
      'a list in a union',
      ['null', { type: 'array', items: 'long' }, { type: 'map', values: 'R' }],
      [2, 2, 6, 0],
      [3],
    ],
    [
      'a decimal type that is used again by name',
      {
        type: 'record',
        name: 'Place',
        fields: [
          { name: 'lat', type: { type: 'fixed', name: 'D', size: 2, logicalType: 'decimal', scale: 2 } },
          { name: 'lon', type: ['null', 'D'] },
        ],
      },
      [0, 5, 2, 255, 251],
      { lat: 0.05, lon: -0.05 },
    ],
    ['a record within itself', ['null', 'R'], [2, 0], { a: null }],
  ])('reads %s in Avro', async (_, type, bytes, a) => {
    expect(await read(framed(register(recordOf(type)), bytes))).toEqual({ a });
  });

  it('reads an Avro schema whose default does not fit its union', async () => {
    const fields = [{ name: 'a', type: ['null', 'int'], default: 5 }];
    expect(
      await read(framed(register(JSON.stringify({ type: 'record', name: 'R', fields })), [2, 2])),
    ).toEqual({ a: 1 });
  });

  it("reads proto2's defaults, options of other files, and a map that is spelled out", async () => {
    const schema = `syntax = "proto2"; package a.b;
      import "confluent/meta.proto"; import "google/protobuf/descriptor.proto"; import "google/protobuf/empty.proto";
      extend google.protobuf.FieldOptions { optional string unit = 5000; }
      message M {
        optional double speed = 1 [(unit) = "kmh", (confluent.field_meta) = { doc: "x" }];
        optional int32 seats = 2 [default = 4];
        repeated .a.b.M.TagsEntry tags = 3;
        message TagsEntry { option map_entry = true; optional string key = 1; optional int32 value = 2; }
      }
      service S { rpc Call(M) returns (google.protobuf.Api); }`;
    const bytes = [0, 26, 5, 10, 1, 107, 16, 9];
    expect(await read(framed(register(schema, 'PROTOBUF'), bytes))).toEqual({ seats: 4, tags: { k: 9 } });
  });
});

describe('bad records', () => {
  it('rejects an unknown id and an unusable schema, and does not keep asking', async () => {
    const unknown = framed(9999, [1]);
    expect(await read(unknown)).toBe('the schema registry has no schema with the id 9999');
    const asked = registry.requests.length;
    await read(unknown);
    expect(registry.requests).toHaveLength(asked);
    expect(await read(framed(register('{"type":"odd"}')))).toMatch(/cannot be used: unknown type/);
    expect(await read(framed(register('', 'XML')))).toMatch(/of the type XML/);
    const lost = [{ name: 'X', subject: 'gone', version: 2 }];
    expect(await read(framed(register('"X"', undefined, lost)))).toMatch(/lacks version 2 of gone/);
  });

  it.each([
    ['a list of nulls', { type: 'array', items: 'null' }, long(2 ** 40), /too many values/],
    ['a list', { type: 'array', items: 'double' }, long(30_000_000), /too many values/],
    ['a map', { type: 'map', values: 'null' }, long(-(2 ** 40)), /too many values/],
    ['a count that is no number', { type: 'array', items: 'null' }, [...Array(200).fill(128), 1], /too many/],
    ['a text', 'string', long(2 ** 40), /truncated/],
    ['nesting', ['R', 'null'], [], /call stack/],
    [
      'a decimal',
      { type: 'bytes', logicalType: 'decimal' },
      [...long(1000), ...Array(1000).fill(1)],
      /digits/,
    ],
    ['a size', 'string', Buffer.alloc(5 * 2 ** 20), /over 4 MiB/],
  ])('rejects Avro with %s beyond all measure', async (_, type, bytes, reason) => {
    expect(await read(framed(register(recordOf(type)), bytes))).toMatch(reason);
  });

  it('rejects Protobuf with a wrong path, endless nesting or too many values', async () => {
    const id = register('syntax = "proto3"; message M { repeated M m = 1; int32 n = 2; }', 'PROTOBUF');
    for (const path of [[2, 2], [4, 0, 0], [1], [254, 255, 255, 255, 15, 0, 0]])
      expect(await read(framed(id, path))).toMatch(/lead to no message/);
    expect(await read(framed(id, [0], Buffer.alloc(10_000, 27)))).toMatch(/depth/);
    expect(await read(framed(id, [0], Buffer.alloc(600_000, Buffer.of(10, 0))))).toMatch(/too many values/);
  });

  it.each(['avroFix', 'protoFix'])('reads or rejects every damaged copy of %s', async (name) => {
    const whole = RECORDS[name];
    const textOf = await textReader(cluster, 'telemetry', [{ value: whole }]);
    const place = fc.integer({ min: 5, max: whole.length });
    const damage = fc.property(place, place, fc.uint8Array({ maxLength: 12 }), (start, end, noise) => {
      const text = textOf(Buffer.concat([whole.subarray(0, start), noise, whole.subarray(end)]));
      if (typeof text === 'string') expect(JSON.parse(text)).toBeTypeOf('object');
      else expect(text.reason).toMatch(/^the record does not fit/);
    });
    fc.assert(damage, { seed: 1, numRuns: 1000 });
  });
});

describe('the registry', () => {
  it('is waited for while it gives no clear answer, and asked once for a schema', async () => {
    const own = await startSchemaRegistry('key:a/b+c');
    onTestFinished(own.stop);
    const withLogin = (login, path = '') =>
      settingsOf({ schemaRegistryUrl: own.url.replace('//', `//${login}@`) + path });
    await expect(read(RECORDS.avroFix, withLogin('key:wrong'))).rejects.toThrow(
      `The schema registry at ${own.url} answered 401: check its login and rights.`,
    );
    await expect(read(RECORDS.avroFix, withLogin('key:a%2Fb+c', '/odd'))).rejects.toThrow(
      /404.*check its URL/,
    );

    const settings = withLogin('key:a%2Fb+c', '/');
    const { answer } = own;
    own.answer = (request) => (request.path.startsWith('/subjects') ? { status: 503 } : answer(request));
    await expect(read(RECORDS.avroFix, settings)).rejects.toThrow(/answered 503/);
    own.answer = answer;
    expect(await read(RECORDS.avroFix, settings)).toMatchObject({ gear: 'DRIVE' });
    await own.stop();
    expect(await read(RECORDS.avroFix, settings)).toMatchObject({ gear: 'DRIVE' });
    await expect(read(RECORDS.protoFix, settings)).rejects.toThrow(/cannot be reached/);
  });

  it('is trusted over TLS only with its CA file', async () => {
    const [caFile, keyFile] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
    const request =
      'req -x509 -newkey rsa:2048 -nodes -subj /CN=registry -addext subjectAltName=IP:127.0.0.1';
    execFileSync('openssl', [...request.split(' '), '-keyout', keyFile, '-out', caFile], { stdio: 'ignore' });
    const server = createServer({ cert: readFileSync(caFile), key: readFileSync(keyFile) }, (_, response) =>
      response.setHeader('connection', 'close').end(JSON.stringify({ schema: recordOf('int') })),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const schemaRegistryUrl = `https://127.0.0.1:${server.address().port}`;
    await expect(read(framed(1, [2]), settingsOf({ schemaRegistryUrl }))).rejects.toThrow(/self.signed/);
    expect(await read(framed(1, [2]), settingsOf({ schemaRegistryUrl, caFile }))).toEqual({ a: 1 });
  });
});

describe('schema files', () => {
  const proto = schemaFixture('fleet/fix.proto');

  it('reads unframed Protobuf, with its imports', async () => {
    const settings = settingsOf({ proto: `${proto}#Fix` });
    expect(await read(RECORDS.protoFix.subarray(6), settings)).toEqual(await read(RECORDS.protoFix));
    expect(await read(RECORDS.protoFix, settings)).toMatch(/use --schema-registry-url alone/);
  });

  it('tells JSON from a record that only starts as JSON does', async () => {
    const file = save(
      'one.proto',
      'syntax = "proto3"; message Part {} message M { string id = 1; Part part = 2; }',
    );
    const settings = settingsOf({ proto: file });
    const id = 'x'.repeat(123);
    expect(await read(Buffer.from(`\n{${id}`), settings)).toEqual({ id });
    expect(await read(Buffer.from('\n{"id":"a"}'), settings)).toEqual({ id: 'a' });
  });

  it('reads unframed Avro that starts as a frame does', async () => {
    const settings = settingsOf({
      avroSchema: save('a.avsc', recordOf(['double', 'null'])),
      schemaRegistryUrl: registry.url,
    });
    expect(await read(Buffer.from('000000000000000040', 'hex'), settings)).toEqual({ a: 2 });
  });

  it.each([
    [{ proto }, /FILE#Message\. The file has fleet\.Fix, fleet\.Courier/],
    [{ orderProto: save('lost.proto', 'import "no/such.proto";') }, /"no\/such.proto" cannot be found/],
    [{ avroSchema: proto }, /The Avro schema .* cannot be used/],
  ])('refuses a file that cannot be used: %#', async (options, message) => {
    await expect(checkSchemaFiles(settingsOf(options))).rejects.toThrow(message);
  });
});
