import { Agent, FormData, fetch } from 'undici';
import { allObjects, toNdjson } from '../../kibana/all-objects.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { ClusterSettings } from '../../schemas/settings.ts';
import { readEndpoint } from '../runtime/cluster/elastic/endpoint.ts';

const REQUEST_LIMIT_MS = 120_000;
const MAX_ANSWER_BYTES = 64 * 1024 * 1024;
const VARIABLE = 'FENCELINE_KIBANA_URL';
const CHECK_THE_URL = `Check that ${VARIABLE} is Kibana's own address, with its base path if it has one.`;
const MENDS: Record<number, string> = {
  401: `Check the credentials in ${VARIABLE}.`,
  403: `The user in ${VARIABLE} must be allowed to manage saved objects.`,
  503: 'It may still be starting: try again.',
};

type KibanaSettings = Pick<ClusterSettings, 'kibanaUrl' | 'certificateAuthority'>;

interface ImportAnswer {
  success?: boolean;
  successCount?: number;
  errors?: { type: string; id: string; error: { type: string } }[];
}

/** Puts the dashboards for this prefix into Kibana, over any earlier copies. Resolves to a line for the user. */
export async function importDashboards(
  settings: KibanaSettings & Pick<ClusterSettings, 'prefix'>,
): Promise<string> {
  if (settings.kibanaUrl === undefined) return `Imported no dashboards: ${VARIABLE} is not set`;
  const objects = allObjects(settings.prefix);
  const form = new FormData();
  form.set('file', new Blob([toNdjson(objects)]), 'dashboards.ndjson');
  const text = await postToKibana(settings, '/api/saved_objects/_import?overwrite=true', form);

  // An import that fails is still answered with 200, and may count objects that it did not write.
  const { success, successCount, errors = [] } = readAnswer(text);
  if (success !== true || successCount !== objects.length) {
    const faults = errors.map(({ type, id, error }) => `${type} ${id} (${error.type})`).join(', ');
    const detail = faults || `it took ${successCount ?? 0} of ${objects.length} objects`;
    throw new Refusal('unavailable', `Kibana did not import the dashboards: ${detail}.`);
  }
  const dashboardCount = objects.filter(({ type }) => type === 'dashboard').length;
  const { url } = readEndpoint(settings.kibanaUrl, VARIABLE);
  return `Imported ${dashboardCount} dashboards: ${url}/app/dashboards`;
}

/** Resolves to the body of a successful answer. */
export async function postToKibana(
  settings: KibanaSettings,
  path: string,
  body: FormData | Blob,
): Promise<string> {
  const { url, authorization } = readEndpoint(settings.kibanaUrl ?? '', VARIABLE);
  const dispatcher = new Agent({
    connect: { ca: settings.certificateAuthority },
    maxResponseSize: MAX_ANSWER_BYTES,
  });
  try {
    const answer = await fetch(url + path, {
      method: 'POST',
      headers: { 'kbn-xsrf': 'true', ...(authorization && { authorization }) },
      body,
      dispatcher,
      redirect: 'manual',
      signal: AbortSignal.timeout(REQUEST_LIMIT_MS),
    });
    if (answer.ok) return await answer.text();
    const mend =
      MENDS[answer.status] ?? (answer.status < 400 || answer.status === 404 ? CHECK_THE_URL : 'See its log.');
    throw new Refusal('unavailable', `Kibana at ${url} answered ${answer.status}. ${mend}`);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    const { message, code } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    throw new Refusal('unavailable', `Kibana at ${url} cannot be reached (${message || code}).`);
  } finally {
    await dispatcher.destroy();
  }
}

function readAnswer(text: string): ImportAnswer {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    throw new Refusal('unavailable', `The answer to the import was not JSON. ${CHECK_THE_URL}`);
  }
}
