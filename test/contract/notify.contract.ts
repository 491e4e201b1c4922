import { Webhook } from 'standardwebhooks';
import { afterAll, beforeAll, beforeEach, expect, it } from 'vitest';
import { type Deploy, eventually } from '../harness.ts';
import { answerAsChat, CHAT_PATHS } from '../receivers/chat.ts';
import { HOME, type Scene, startScene } from './notify-scene.ts';

const SECRET = `whsec_${btoa('twenty-four bytes of key')}`;

export function notifyContract(deploy: Deploy) {
  let scene: Scene;
  let server: Scene['server'];
  let hooks: Scene['hooks'];

  const tether = (vehicleId, notify, client: Pick<typeof server, 'post'> = server) =>
    client.post('/v1/fences', { vehicleId, ...HOME, distance: 1000, notify });
  /** A vehicle's deliveries, once there are some and none is pending. */
  const outcomes = async (vehicleId) => {
    await server.settle();
    return eventually(async () => {
      const items = await server.all(`/v1/deliveries?vehicleId=${encodeURIComponent(vehicleId)}`);
      return items.length > 0 && items.every(({ status }) => status !== 'pending') && items;
    });
  };

  beforeAll(async () => {
    scene = await startScene({ ...deploy(), FENCELINE_RECIPIENT_CAP_PER_HOUR: '2' });
    ({ server, hooks } = scene);
  });
  beforeEach(() => {
    hooks.answer = () => ({ status: 204 });
  });
  afterAll(() => scene?.remove());

  it('tells of a breach by text, signed webhook and e-mail', async () => {
    const vehicleId = '__proto__:{🚌}';
    const saved = await tether(vehicleId, [
      { sms: '+1 512 555 0100', timeZone: 'Asia/Kolkata' },
      { webhook: `${hooks.url}/all`, secret: SECRET },
      { email: 'ops@example.com', types: ['breach'] },
    ]);
    expect(saved.warnings).toBeUndefined();
    await scene.drive(vehicleId, 'HAAH');
    await outcomes(vehicleId);

    const alerts = await server.all(`/v1/alerts?vehicleId=${encodeURIComponent(vehicleId)}`);
    const verified = hooks.requests.map(({ body, headers }) =>
      new Webhook(SECRET).verify(body, headers as never),
    );
    expect(verified).toEqual(
      alerts.map((alert) => ({ ...alert, message: expect.stringContaining(vehicleId) })),
    );
    expect(scene.twilio.texts).toMatchObject([
      {
        To: '+15125550100',
        Body: expect.stringMatching(/breached .* GMT\+5:30, 1219 m .*\nhttps:.*30\.28100/),
      },
    ]);
    expect(scene.smtp.mails).toMatchObject([
      { recipients: ['ops@example.com'], subject: expect.stringContaining(vehicleId) },
    ]);

    const deliveries = await server.all(`/v1/alerts/${alerts[0].id}/deliveries`, 2);
    expect(
      deliveries.map(({ channel, status, attempts }) => `${channel} ${status} ${attempts.length}`).sort(),
    ).toEqual(['email delivered 1', 'sms delivered 1', 'webhook delivered 1']);
    expect(await server.get('/metrics')).toContain(
      'fenceline_deliveries_total{channel="webhook",outcome="delivered"} 2',
    );
  });

  it('retries under one id, no sooner than Retry-After', async () => {
    const answers = [{ status: 429, headers: { 'retry-after': '3' } }];
    hooks.answer = () => answers.shift() ?? { status: 200 };
    await tether('retried', [{ webhook: `${hooks.url}/retried` }]);
    await scene.drive('retried', 'A');
    const [delivery] = await outcomes('retried');
    expect(delivery).toMatchObject({
      status: 'delivered',
      attempts: [{ statusCode: 429 }, { statusCode: 200 }],
    });
    const [first, second] = hooks.requests.filter(({ path }) => path === '/retried');
    expect([first.headers['webhook-id'], second.headers['webhook-id']]).toEqual([delivery.id, delivery.id]);
    expect(second.atMs).toBeGreaterThanOrEqual(first.atMs + 3000);
  });

  it('lists a refusal, without secrets, and sends it again when asked, with the secret of the day', async () => {
    hooks.answer = () => ({ status: 410 });
    const webhook = `${hooks.url.replace('//', '//me:hush-password@')}/refused/hush-token-in-the-path?key=hush`;
    await tether('refused', [{ webhook, secret: 'hush-secret!' }]);
    await scene.drive('refused', 'A');
    const [failed] = await outcomes('refused');
    expect(failed).toMatchObject({
      status: 'failed',
      reason: 'The answer was HTTP 410.',
      to: `${hooks.url}/refused/***`,
    });
    expect(await server.all('/v1/deliveries?status=failed&fenceId=tether:refused')).toEqual([failed]);
    expect(JSON.stringify(failed) + server.output).not.toContain('hush');

    hooks.answer = () => ({ status: 204 });
    await tether('refused', [{ webhook, secret: SECRET }]);
    const retry = () => server.request('POST', `/v1/deliveries/${failed.id}/retry`);
    expect(await retry()).toMatchObject({ status: 202, body: { status: 'pending' } });
    expect(await outcomes('refused')).toMatchObject([{ status: 'delivered', attemptCount: 2 }]);
    const { body, headers } = hooks.requests[hooks.requests.length - 1];
    expect(new Webhook(SECRET).verify(body, headers as never)).toMatchObject({ id: failed.alertId });
    expect((await retry()).status).toBe(409);
    expect(await server.all('/v1/deliveries?status=failed&fenceId=tether:refused')).toEqual([]);
  });

  it('records what a cap holds back, and lets no retry past it', async () => {
    await tether('capped', [{ sms: '+15125550101' }]);
    await scene.drive('capped', 'AHAHAHA');
    const deliveries = await outcomes('capped');
    expect(deliveries.map(({ status }) => status)).toEqual(['delivered', 'delivered', 'held', 'held']);
    expect(deliveries[2].reason).toMatch(/cap of 2 urgent/);
    expect((await server.request('POST', `/v1/deliveries/${deliveries[2].id}/retry`)).status).toBe(429);
    const texts = scene.twilio.texts.filter(({ To }) => To === '+15125550101');
    expect(texts.map(({ Body }) => Body.includes('cap reached'))).toEqual([false, true]);
    expect(await server.all('/v1/deliveries?fenceId=tether:capped&order=desc', 1)).toEqual(
      deliveries.toReversed(),
    );
  });

  it('mails a breach, by name, after a fleet has used up the cap by leaving its depot', async () => {
    const vehicles = ['fleet-1', 'fleet-2', 'fleet-3', 'fleet-4'];
    const notify = [{ email: 'fleet@example.com' }];
    const geometry = { type: 'Point', coordinates: [HOME.longitude, HOME.latitude] };
    await server.put('/v1/fences/depot', { geometry, radiusMeters: 500, vehicles, notify });
    await server.put('/v1/vehicles/fleet-4', { name: 'Blue van' });
    await scene.drive(vehicles, 'HA');
    await server.settle();
    await tether('fleet-4', notify);
    await scene.drive('fleet-4', 'A');
    for (const vehicleId of vehicles) await outcomes(vehicleId);
    const mails = scene.smtp.mails.filter(({ recipients }) => recipients[0] === 'fleet@example.com');
    expect(mails.map(({ subject }) => subject?.replace(/.* left/, 'left')).sort()).toEqual([
      'Blue van breached its tether',
      'left "depot"',
      'left "depot"',
    ]);
  });

  it('cancels a message to a wrong URL, and sends it to the mended one when asked', async () => {
    hooks.answer = ({ path }) => ({
      status: path === '/wrong' ? 404 : 204,
      headers: { 'retry-after': '600' },
    });
    await tether('mended', [{ webhook: `${hooks.url}/wrong` }]);
    await scene.drive('mended', 'A');
    const { id, status } = await eventually(async () =>
      (await server.all('/v1/deliveries?vehicleId=mended')).find(({ attemptCount }) => attemptCount > 0),
    );
    expect(status).toBe('pending');
    const cancelled = await server.request('POST', `/v1/deliveries/${id}/cancel`);
    expect(cancelled).toMatchObject({ status: 200, body: { id, status: 'cancelled' } });
    expect(await server.all('/v1/deliveries?status=cancelled')).toEqual([cancelled.body]);

    await tether('mended', [{ webhook: `${hooks.url}/mended` }]);
    await server.delete('/v1/fences/tether:mended');
    await server.post(`/v1/deliveries/${id}/retry`);
    expect(await outcomes('mended')).toMatchObject([{ id, status: 'delivered', to: `${hooks.url}/mended` }]);
    expect([hooks.bodies('/wrong').length, hooks.bodies('/mended').length]).toEqual([1, 1]);
    expect((await server.request('POST', `/v1/deliveries/${id}/cancel`)).status).toBe(409);
  });

  it('posts to Slack, Discord and Teams in their own formats', async () => {
    hooks.answer = answerAsChat;
    await tether(
      'chatty',
      Object.values(CHAT_PATHS).map((path) => ({ webhook: hooks.url + path })),
    );
    await scene.drive('chatty', 'A');
    expect(await outcomes('chatty')).toMatchObject(Array(4).fill({ status: 'delivered', attemptCount: 1 }));
  });

  it('tries a saved webhook with its secret and password, and gives them to no other URL or owner', async () => {
    const webhook = `${hooks.url}/saved`;
    const [saver, other] = await Promise.all(
      ['saver', 'other'].map((owner) => server.withKey({ role: 'owner', owner })),
    );
    await tether('saved', [{ webhook: webhook.replace('//', '//me:hush@'), secret: SECRET }], saver);
    const trial = (client, url, query = '') =>
      client.request('POST', `/v1/notifications/test${query}`, { webhook: url, fenceId: 'tether:saved' });
    const last = () => hooks.requests[hooks.requests.length - 1];

    for (const [client, query] of [
      [saver, ''],
      [server, '?owner=saver'],
    ] as const) {
      expect((await trial(client, webhook, query)).body).toMatchObject({ status: 'delivered', to: webhook });
      expect(new Webhook(SECRET).verify(last().body, last().headers as never)).toMatchObject({
        type: 'test',
      });
      expect(last().headers.authorization).toBe(`Basic ${btoa('me:hush')}`);
    }
    for (const path of ['/saved?to=elsewhere', '/saved/more']) {
      await trial(saver, hooks.url + path);
      expect(last().path).toBe(path);
      expect([last().headers.authorization, last().headers['webhook-signature']]).toEqual([
        undefined,
        undefined,
      ]);
    }
    expect(await trial(other, webhook)).toMatchObject({ status: 404, body: { field: 'fenceId' } });
  });

  it('sums up what a cooldown held in the next message', async () => {
    await tether('cooled', [{ webhook: `${hooks.url}/cooled`, types: ['breach'], cooldownSeconds: 0.06 }]);
    await scene.drive('cooled', 'AHAHAHA');
    expect((await outcomes('cooled')).map(({ status }) => status)).toEqual([
      'delivered',
      'held',
      'held',
      'delivered',
    ]);
    expect(hooks.bodies('/cooled')[1]).toMatchObject({
      heldBack: { count: 2 },
      message: expect.stringContaining('2 more alerts'),
    });
  });

  it('sends a breach whose fence is deleted at once, and nothing for the deletion', async () => {
    await tether('brief', [{ webhook: `${hooks.url}/brief` }]);
    await server.settle();
    await scene.drive('brief', 'A');
    await server.delete('/v1/fences/tether:brief');
    expect(await outcomes('brief')).toMatchObject([{ type: 'breach', status: 'delivered' }]);
    const { id } = await eventually(
      async () => (await server.all('/v1/alerts?vehicleId=brief&type=clear'))[0],
    );
    expect(await server.get(`/v1/alerts/${id}/deliveries`)).toEqual({ items: [], next: null });
  });

  it("shows a delivery to its fence's owner alone, and forgets it with the vehicle", async () => {
    const [acme, rival] = await Promise.all(
      ['acme', 'rival'].map((owner) => server.withKey({ role: 'owner', owner })),
    );
    await server.put('/v1/vehicles/owned', { owner: 'acme' });
    await tether('owned', [{ webhook: `${hooks.url}/acme` }], acme);
    await tether('owned', [{ webhook: `${hooks.url}/admin` }]);
    await scene.drive('owned', 'A');
    const both = await outcomes('owned');
    const [acmes, admins] = ['acme', undefined].map((owner) =>
      both.find((delivery) => delivery.owner === owner),
    );

    for (const query of ['', '?status=delivered', '?fenceId=tether:owned', '?vehicleId=owned']) {
      expect(await acme.all(`/v1/deliveries${query}`)).toEqual([acmes]);
      expect(await rival.all(`/v1/deliveries${query}`)).toEqual([]);
    }
    expect(await acme.all(`/v1/alerts/${admins.alertId}/deliveries`)).toEqual([]);
    const refused = [
      rival.request('GET', `/v1/alerts/${acmes.alertId}/deliveries`),
      rival.request('POST', `/v1/deliveries/${acmes.id}/retry`),
      acme.request('POST', `/v1/deliveries/${admins.id}/retry`),
      rival.request('POST', `/v1/deliveries/${acmes.id}/cancel`),
      server.request('GET', '/v1/alerts/nothing/deliveries'),
    ];
    expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([404, 404, 404, 404, 404]);

    await acme.delete('/v1/vehicles/owned');
    await server.settle();
    expect(await server.all('/v1/deliveries?fenceId=tether:owned')).toEqual([]);
  });

  it('sends trial messages, up to a cap that leaves the alerts theirs', async () => {
    const trial = (body) => server.request('POST', '/v1/notifications/test', body);
    const sms = '+15125550102';
    expect((await trial({ sms })).body).toMatchObject({ channel: 'sms', to: sms, status: 'delivered' });
    expect([(await trial({ sms })).status, (await trial({ sms })).status]).toEqual([200, 429]);
    await tether('tried', [{ sms }]);
    await scene.drive('tried', 'A');
    expect(await outcomes('tried')).toMatchObject([{ status: 'delivered' }]);

    hooks.answer = () => ({ status: 500 });
    expect((await trial({ webhook: `${hooks.url}/trial` })).body).toMatchObject({
      status: 'failed',
      reason: expect.stringContaining('500'),
    });
    expect(await trial({ sms: '555' })).toMatchObject({ status: 400, body: { field: 'destination.sms' } });
  });

  it('warns of a private address that is not allowed, and never dials it', async () => {
    // Our own stand-in for Twilio, on a port that the setting does not name.
    const { warnings } = await tether('private', [{ webhook: `${scene.twilio.url}/private` }]);
    expect(warnings).toEqual([expect.stringContaining('FENCELINE_WEBHOOK_ALLOW')]);
    await scene.drive('private', 'A');
    expect(await outcomes('private')).toMatchObject([{ status: 'failed', attemptCount: 1 }]);
    expect(scene.twilio.requests.map(({ path }) => path)).not.toContain('/private');
  });

  it('logs a text while no provider is set, says so, and can send it once an API key is', async () => {
    const twilio = Object.entries(scene.twilio.variables);
    for (const [name] of twilio) delete server.environment[name];
    await server.restart();
    const { warnings } = await tether('logged', [{ sms: '+15125550103' }]);
    expect(warnings).toEqual([expect.stringContaining('No SMS provider is set')]);
    await scene.drive('logged', 'A');
    const [delivery] = await outcomes('logged');
    expect(delivery.status).toBe('unconfigured');
    expect(server.output).toContain('logged breached');

    Object.assign(server.environment, scene.twilio.variables, scene.twilio.apiKeyVariables);
    delete server.environment.FENCELINE_TWILIO_AUTH_TOKEN;
    await server.restart();
    await server.post(`/v1/deliveries/${delivery.id}/retry`);
    expect(await outcomes('logged')).toMatchObject([{ status: 'delivered' }]);
  });
}
