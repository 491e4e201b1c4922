// Imports the dashboards into a running Kibana, and checks what it gives back. See docs/kibana.md.
import { importDashboards, postToKibana } from '../pipeline/app/import-dashboards.ts';
import { allObjects } from './all-objects.ts';
import { readBackProblems } from './read-back.ts';

const { FENCELINE_KIBANA_URL: kibanaUrl, FENCELINE_PREFIX: prefix = 'fenceline' } = process.env;

try {
  if (!kibanaUrl) throw new Error('Set FENCELINE_KIBANA_URL, with the credentials in it.');
  console.log(await importDashboards({ prefix, kibanaUrl }));
  const objects = allObjects(prefix);
  const request = JSON.stringify({ type: [...new Set(objects.map(({ type }) => type))] });
  const body = new Blob([request], { type: 'application/json' });
  const problems = readBackProblems(
    objects,
    await postToKibana({ kibanaUrl }, '/api/saved_objects/_export', body),
  );
  if (problems.length > 0) throw new Error(problems.join('\n'));
  console.log(`All ${objects.length} objects came back whole. Open the dashboards to see that they draw.`);
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}
