import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, startServer } from '../harness.ts';
import { startWebhookReceiver } from '../receivers/webhook.ts';
import { circle, place } from '../scenario.ts';

const rules = readFileSync(new URL('../../examples/prometheus-rules.yml', import.meta.url), 'utf8');

test("the example's rules name only metrics and labels that a server has", async () => {
  const receiver = await startWebhookReceiver();
  const server = await startServer(receiver.variables);
  onTestFinished(() => Promise.all([server.remove(), receiver.stop()]));
  receiver.answer = ({ path }) => ({ status: Number(path.slice(1)) });
  const notify = [{ webhook: `${receiver.url}/503` }, { webhook: `${receiver.url}/410` }];
  await server.post('/v1/fences', circle({ rule: 'keep-in', notify }));
  await server.post('/v1/positions', [{ vehicleId: 'van', ...place(2000) }, { vehicleId: 'nowhere' }]);

  const names = rules.match(/fenceline_\w+/g).map((name) => new RegExp(`^${name}[ {]`, 'm'));
  const labels = [...rules.matchAll(/by \((\w+)\)/g)].map(([, label]) => `${label}="`);
  await eventually(async () => {
    const metrics = await server.get('/metrics');
    for (const part of [...names, ...labels, 'outcome="failed"', 'outcome="refused"']) {
      expect(metrics).toMatch(part);
    }
    return true;
  }, 20_000);
});
