import { unescape as percentDecode } from 'node:querystring';
import type { SchemaFile, SchemaRegistrySettings } from '../../schemas/settings.ts';
import { type GivenOptions, refuse } from './given-options.ts';

export function readSchemaRegistry(given: GivenOptions): SchemaRegistrySettings | undefined {
  const address = given.url('schema-registry-url', ['http', 'https']);
  const names = ['schema-registry-username', 'schema-registry-password'];
  const hasLogin = given.hasAll(names, "The schema registry's login");
  if (address === undefined) {
    if (hasLogin) throw refuse(names[0], 'also needs --schema-registry-url');
    return undefined;
  }
  const { origin, pathname, username, password } = new URL(address);
  const login = hasLogin ? names.map((name) => given.text(name)) : [username, password].map(percentDecode);
  return { url: origin + pathname.replace(/\/+$/, ''), login: login[0] ? login.join(':') : undefined };
}

export function readSchemaFile(given: GivenOptions, prefix: '' | 'order-'): SchemaFile | undefined {
  const [avro, proto] = [given.optional(`${prefix}avro-schema`), given.optional(`${prefix}proto`)];
  if (proto === undefined) return avro === undefined ? undefined : { format: 'AVRO', path: avro };
  if (avro !== undefined) throw refuse(`${prefix}proto`, `cannot be used with --${prefix}avro-schema`);
  const [, path = proto, message] = /^(.+)#([\w.]+)$/.exec(proto) ?? [];
  return { format: 'PROTOBUF', path, message };
}
