import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { estypes } from '@elastic/elasticsearch';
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

export type NamedTemplate = Template & { name: string };

/** A kind's template, with the names of one deployment. */
export function templateFor(prefix: string, kind: string, record: RecordType | undefined): NamedTemplate {
  const text = record ? JSON.stringify(templateOf(record)) : readTemplate(kind);
  const template = JSON.parse(text.replaceAll('"fenceline-', `"${prefix}-`));
  // The pattern `a-positions-*` also matches the indices of the prefix `a-positions`, so the longer prefix must win.
  return { ...template, name: `${prefix}-${kind}`, priority: template.priority + prefix.length };
}

/** Resolves to a line for the user. Installing it again is harmless. */
export async function installTemplate(connection: Connection, template: NamedTemplate): Promise<string> {
  const isWhole = await sendMappings(template, () =>
    connection.send((client, options) =>
      client.indices.putIndexTemplate(template as estypes.IndicesPutIndexTemplateRequest, options),
    ),
  );
  const remark = isWhole ? '' : ', without outlines: this server has no geo_shape';
  return `Installed the index template ${template.name}${remark}`;
}

/** Installs the template, then makes the index from it. */
export async function createIndex(
  connection: Connection,
  index: string,
  template: NamedTemplate,
): Promise<void> {
  const create = (contents?: object): Promise<unknown> =>
    connection.send((client, options) => client.indices.create({ index, ...contents }, options));
  try {
    await installTemplate(connection, template);
  } catch (error) {
    if ((error as ElasticFailure).status !== 403) throw error;
    // An account with index rights alone cannot even see whether set-up has installed it, so it sends all that it holds.
    const aliases = JSON.parse(JSON.stringify(template.template.aliases).replace('{index}', index));
    await sendMappings(template, () => create({ ...template.template, aliases }));
    return;
  }
  await create();
}

/** Tells whether the server took every field. Without `geo_shape`, outlines stay in the documents, unindexed. */
async function sendMappings({ template }: Template, send: () => Promise<unknown>): Promise<boolean> {
  try {
    await send();
    return true;
  } catch (error) {
    if (!(error instanceof ElasticFailure && error.status === 400 && error.message.includes('[geo_shape]'))) {
      throw error;
    }
    delete template.mappings.properties.outline;
    await send();
    return false;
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
