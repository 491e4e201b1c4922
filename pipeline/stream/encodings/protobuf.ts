import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import protobuf, { type NamespaceBase, type Type } from 'protobufjs';
import { messageValue } from './protobuf-values.ts';
import type { Decode, SchemaText } from './schema.ts';

/** Confluent's serializers register no reference for these imports, and expect a reader to know them. */
const BUILT_IN = /^\.?(google[/.](protobuf|type)|confluent)[/.]/;
/** Those of them that protobufjs lacks, and that positions and orders have a use for. */
const KNOWN_FILES: Record<string, string> = {
  'google/type/latlng.proto':
    'package google.type; message LatLng { double latitude = 1; double longitude = 2; }',
  'google/type/date.proto':
    'package google.type; message Date { int32 year = 1; int32 month = 2; int32 day = 3; }',
  'confluent/type/decimal.proto':
    'package confluent.type; message Decimal { bytes value = 1; int32 scale = 3; }',
  // Where that file used to be.
  'confluent/types/decimal.proto': 'import public "confluent/type/decimal.proto";',
};

/** For records in Confluent's framing, which start with the path to their message in the schema. */
export function compileProtobuf({ text, references }: SchemaText): Decode {
  const messages = load(text, (name) => references.get(name));
  return (bytes, budget) => {
    const reader = protobuf.Reader.create(bytes);
    let type: Type | undefined;
    const pathLength = reader.sint32();
    // An empty path is short for the first message.
    if (pathLength === 0) type = messages[0];
    for (let step = 0; step < pathLength && (type || step === 0); step++)
      type = (type ? messagesIn(type) : messages)[reader.sint32()];
    if (!type) throw new Error('its message indexes lead to no message of the schema');
    return messageValue(type, type.decode(reader), budget);
  };
}

/** For unframed records. With no `name`, the message is the one that is no part of another. */
export function compileProtoFile(path: string, name?: string): Decode {
  const messages = load(readFileSync(path, 'utf8'), (file) => readImport(file, dirname(resolve(path))));
  const all = messages.flatMap(withNested);
  const isPart = (type: Type): boolean =>
    all.some((other) => other !== type && other.fieldsArray.some((field) => field.resolvedType === type));
  const [type, rival] = name
    ? all.filter(({ fullName }) => `.${fullName}`.endsWith(`.${name}`))
    : messages.filter((message) => !isPart(message));
  if (!type || rival) {
    const names = all.map(({ fullName }) => fullName.slice(1)).join(', ');
    throw new Error(`name the records' message as FILE#Message. The file has ${names || 'none'}`);
  }
  return (bytes, budget) => messageValue(type, type.decode(bytes), budget);
}

/** An import's path starts at the root of its project, which is the file's folder or one above it. */
function readImport(name: string, folder: string): string | undefined {
  if (existsSync(join(folder, name))) return readFileSync(join(folder, name), 'utf8');
  return dirname(folder) === folder ? undefined : readImport(name, dirname(folder));
}

/** Gives the schema's own top-level messages, in its order. */
function load(text: string, importedText: (name: string) => string | undefined): Type[] {
  const root = new protobuf.Root();
  const parse = (source: string): protobuf.IParserResult => protobuf.parse(source, root, { keepCase: true });
  const own = parse(text);
  const messages = messagesIn(own.package ? root.define(own.package) : root);
  const imports = new Set(own.imports);
  for (const name of imports) {
    const common = protobuf.common.get(name);
    if (common) root.addJSON(common.nested ?? {});
    else {
      const source = Object.hasOwn(KNOWN_FILES, name)
        ? `syntax = "proto3"; ${KNOWN_FILES[name]}`
        : importedText(name);
      if (source !== undefined) for (const next of parse(source).imports ?? []) imports.add(next);
      else if (!BUILT_IN.test(name)) throw new Error(`the import "${name}" cannot be found`);
    }
  }
  dropUnknownBuiltIns(root);
  root.resolveAll();
  return messages;
}

/** A field of a built-in type that we lack is skipped, as a field that the schema does not name would be. */
function dropUnknownBuiltIns(space: NamespaceBase): void {
  for (const nested of [...space.nestedArray]) {
    if (nested instanceof protobuf.Namespace) dropUnknownBuiltIns(nested);
    // These declare options, or services.
    if (nested instanceof protobuf.Service || (nested instanceof protobuf.Field && !nested.extensionField))
      space.remove(nested);
  }
  if (!(space instanceof protobuf.Type)) return;
  for (const field of [...space.fieldsArray]) {
    if (!BUILT_IN.test(field.type) || space.lookup(field.type)) continue;
    field.partOf?.remove(field);
    space.remove(field);
  }
}

function messagesIn(space: NamespaceBase): Type[] {
  return space.nestedArray.filter((nested) => nested instanceof protobuf.Type);
}

function withNested(type: Type): Type[] {
  return [type, ...messagesIn(type).flatMap(withNested)];
}
