import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { RecordType } from '../../../../schemas/records/record.ts';
import { type Connection, ElasticFailure } from './connection.ts';
import { mappingOf } from './documents.ts';

/** These indices hold the latest copy of each thing, for dashboards. Their templates are the files themselves. */
export const COPY_KINDS = ['vehicles', 'fences', 'orders'];

export interface Template {
  index_patterns: string[];
  priority: number;
  template: {
    aliases: object;
    settings: object;
    mappings: { dynamic: false; properties: Record<string, object> };
  };
}

/** Resolves to a line for the user. Installing it again is harmless. */
export async function installTemplate(
  connection: Connection,
  prefix: string,
  kind: string,
  record: RecordType | undefined,
): Promise<string> {
  const text = record ? JSON.stringify(templateOf(record)) : readTemplate(kind);
  const template = JSON.parse(text.replaceAll('"fenceline-', `"${prefix}-`));
  template.name = `${prefix}-${kind}`;
  // The pattern `a-positions-*` also matches the indices of the prefix `a-positions`, so the longer prefix must win.
  template.priority += prefix.length;
  const put = (): Promise<unknown> =>
    connection.send((client, options) => client.indices.putIndexTemplate(template, options));
  try {
    await put();
    return `Installed the index template ${template.name}`;
  } catch (error) {
    if (!(error instanceof ElasticFailure && error.status === 400 && error.message.includes('[geo_shape]'))) {
      throw error;
    }
    // The field stays in the documents, unindexed.
    delete template.template.mappings.properties.outline;
    await put();
    return `Installed the index template ${template.name}, without outlines: this server has no geo_shape`;
  }
}

/** What a record's indices are named after. */
export function indexKindOf(record: RecordType): string {
  return record.index ?? record.name;
}

/** A test checks that elastic-mappings/ holds the same, for users to read. */
export function templateOf(record: RecordType): Template {
  const alias = `fenceline-${indexKindOf(record)}`;
  // The server would remember a deleted document's version for a minute, and refuse the record if it came again.
  const forgetting = 'revision' in record.columns && { gc_deletes: '-1' };
  return {
    index_patterns: [`${alias}-*`],
    priority: 500,
    template: {
      aliases: { [alias]: {}, '{index}.write': {} },
      settings: { auto_expand_replicas: '0-1', ...forgetting },
      mappings: { dynamic: false, properties: mappingOf(record) },
    },
  };
}

function readTemplate(kind: string): string {
  return readFileSync(createRequire(import.meta.url).resolve(`#root/elastic-mappings/${kind}.json`), 'utf8');
}
