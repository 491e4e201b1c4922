import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { inspect, promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { allObjects, toNdjson } from '../../kibana/all-objects.ts';
import { importDashboards } from './import-dashboards.ts';

const total = allObjects('acme').length;

/** Stands in for Kibana: it answers an import as told, and exports what was last imported. */
async function startKibana(status = 200, answer: unknown = { success: true, successCount: total }) {
  const imports = [];
  const server = createServer(async (request, response) => {
    const { url, headers } = request;
    const body = new Response(await buffer(request), {
      headers: { 'content-type': headers['content-type'] },
    });
    if (url.endsWith('_export')) {
      const { type: types } = await body.json();
      const lines = imports.at(-1).text.trimEnd().split('\n');
      return response.end(lines.filter((line) => types.includes(JSON.parse(line).type)).join('\n'));
    }
    const file = (await body.formData()).get('file');
    imports.push({ url, headers, name: file.name, text: await file.text() });
    response
      .writeHead(status, { location: '/login' })
      .end(typeof answer === 'string' ? answer : JSON.stringify(answer));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const host = `127.0.0.1:${server.address().port}`;
  return {
    server,
    host,
    imports,
    settings: { prefix: 'acme', kibanaUrl: `http://me:hush%40@${host}/s/ops/` },
  };
}

it("sends the prefix's objects as Kibana wants them", async () => {
  const { host, imports, settings } = await startKibana();
  expect(await importDashboards(settings)).toBe(`Imported 5 dashboards: http://${host}/s/ops/app/dashboards`);
  expect(imports).toMatchObject([
    {
      url: '/s/ops/api/saved_objects/_import?overwrite=true',
      headers: { 'kbn-xsrf': 'true', authorization: `Basic ${btoa('me:hush@')}` },
      name: expect.stringMatching(/\.ndjson$/),
      text: toNdjson(allObjects('acme')),
    },
  ]);
});

it('says so when there is no Kibana to import into', async () => {
  expect(await importDashboards({ prefix: 'acme' })).toContain('FENCELINE_KIBANA_URL is not set');
});

const errors = [{ type: 'map', id: 'm', error: { type: 'unsupported_type' } }];
it.each([
  [200, { success: false, successCount: total, errors }, 'map m (unsupported_type)'],
  [200, { success: true, successCount: 3 }, `3 of ${total}`],
  [200, '<html>Sign in</html>', 'not JSON'],
  [302, '', "Kibana's own address"],
  [401, '', 'Check the credentials'],
  [503, '', 'still be starting'],
])('fails on %i %j, and shows no secret', async (status, answer, message) => {
  const { settings } = await startKibana(status, answer);
  const error = await importDashboards(settings).catch((it) => it);
  expect(error).toMatchObject({ name: 'Refusal', message: expect.stringContaining(message) });
  expect(inspect(error, { depth: null })).not.toContain('hush');
});

it('fails when Kibana is away', async () => {
  const { server, host, settings } = await startKibana();
  await once(server.close(), 'close');
  await expect(importDashboards(settings)).rejects.toThrow(
    `Kibana at http://${host}/s/ops cannot be reached`,
  );
});

it('is what the smoke script runs, before it reads everything back', async () => {
  const smoke = ({ prefix, kibanaUrl }) =>
    promisify(execFile)(process.execPath, ['dist/kibana/smoke.js'], {
      env: { FENCELINE_PREFIX: prefix, FENCELINE_KIBANA_URL: kibanaUrl },
    });
  expect((await smoke((await startKibana()).settings)).stdout).toContain(
    `All ${total} objects came back whole`,
  );
  await expect(smoke((await startKibana(401)).settings)).rejects.toMatchObject({ code: 1 });
});
