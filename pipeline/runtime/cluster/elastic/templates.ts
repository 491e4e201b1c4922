import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { estypes } from '@elastic/elasticsearch';
import { type Connection, ElasticFailure } from './connection.ts';

export const DATED_KINDS = ['positions', 'alerts', 'visits', 'rejected'] as const;
export const INDEX_KINDS = [...DATED_KINDS, 'vehicles', 'fences', 'orders'] as const;
export type DatedKind = (typeof DATED_KINDS)[number];
export type IndexKind = (typeof INDEX_KINDS)[number];

export interface Template {
  name: string;
  index_patterns: string[];
  priority: number;
  template: { mappings: { properties: Record<string, estypes.MappingProperty> } };
}

/** Resolves to a line for the user. Installing it again is harmless. */
export async function installTemplate(
  connection: Connection,
  prefix: string,
  kind: IndexKind,
): Promise<string> {
  const template = readTemplate(prefix, kind);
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

/** A file of elastic-mappings/, moved under the prefix. */
function readTemplate(prefix: string, kind: IndexKind): Template {
  const path = createRequire(import.meta.url).resolve(`#root/elastic-mappings/${kind}.json`);
  const template = JSON.parse(readFileSync(path, 'utf8').replaceAll('"fenceline-', `"${prefix}-`));
  // The pattern `a-positions-*` also matches the indices of the prefix `a-positions`: the longer must win.
  return { ...template, name: `${prefix}-${kind}`, priority: template.priority + prefix.length };
}
