import { createHmac } from 'node:crypto';
import { pino } from 'pino';
import { Registry } from 'prom-client';
import { Webhook } from 'standardwebhooks';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { type SmtpReceiver, startSmtpReceiver } from '../../test/receivers/smtp.ts';
import {
  startTwilioReceiver,
  type TwilioReceiver,
  UNSUBSCRIBED_NUMBER,
} from '../../test/receivers/twilio.ts';
import { startWebhookReceiver, type WebhookReceiver } from '../../test/receivers/webhook.ts';
import { ATTEMPT_TIMEOUT_MS, Channels } from './channels.ts';

const message = {
  id: 'message-1',
  subject: 'Bus 🚌 left',
  text: 'a & b=c <b>\n.\nend',
  data: { type: 'exit' },
};

function open(settings) {
  const logged: string[] = [];
  const channels = new Channels(
    { webhookAllow: [], recipientCapPerHour: 1, ownerCapPerHour: 1, ...settings },
    pino({}, { write: (line) => logged.push(line) }),
    new Registry(),
  );
  onTestFinished(() => channels.close());
  return { logged, send: (destination, signal?) => channels.send(destination, message, signal) };
}

describe('a webhook', () => {
  let hooks: WebhookReceiver;
  const send = (destination = {}, signal?) =>
    open({ webhookAllow: [new URL(hooks.url).host] }).send(
      { webhook: `${hooks.url}/in`, ...destination },
      signal,
    );
  beforeEach(async () => {
    hooks = await startWebhookReceiver();
  });
  afterEach(() => hooks.stop());

  it('is signed so that the reference library accepts it', async () => {
    const secret = `whsec_${btoa('twenty-four bytes of key')}`;
    expect(await send({ secret })).toEqual({ outcome: 'delivered', statusCode: 204 });
    const [{ body, headers }] = hooks.requests;
    expect(new Webhook(secret).verify(body, headers as never)).toEqual({
      type: 'exit',
      message: message.text,
    });
  });

  it.each([
    [`whsec_${btoa('the key')}`, 'the key'],
    ['not base64: é!', 'not base64: é!'],
  ])('signs id, time and body for the secret %s', async (secret, key) => {
    await send({ secret });
    const [{ body, headers }] = hooks.requests;
    const digest = createHmac('sha256', key).update(`message-1.${headers['webhook-timestamp']}.${body}`);
    expect(headers['webhook-signature']).toBe(`v1,${digest.digest('base64')}`);
  });

  it('has an id but no signature without a secret', async () => {
    await send();
    expect(hooks.requests[0].headers['webhook-id']).toBe('message-1');
    expect(hooks.requests[0].headers).not.toHaveProperty('webhook-signature');
  });

  it("turns a URL's credentials into a header, and keeps its query", async () => {
    await send({ webhook: `${hooks.url.replace('//', '//me:p%40ss%@')}/in?token=1#part` });
    expect(hooks.requests[0]).toMatchObject({
      path: '/in?token=1',
      headers: { authorization: `Basic ${btoa('me:p@ss%')}` },
    });
  });

  it.each([
    [200, 'delivered'],
    [299, 'delivered'],
    [302, 'failed'],
    [307, 'failed'],
    [400, 'failed'],
    [401, 'failed'],
    [404, 'failed'],
    [410, 'refused'],
    [408, 'failed'],
    [429, 'failed'],
    [500, 'failed'],
  ])('takes HTTP %d as %s, after one request', async (status, outcome) => {
    hooks.answer = () => ({
      status,
      headers: { location: `${hooks.url}/elsewhere` },
      body: 'x'.repeat(200_000),
    });
    expect(await send()).toMatchObject({ outcome, statusCode: status });
    expect(hooks.requests).toHaveLength(1);
  });

  it('passes on Retry-After', async () => {
    hooks.answer = () => ({ status: 503, headers: { 'retry-after': '120' } });
    expect(await send()).toMatchObject({ outcome: 'failed', retryAfterMs: 120_000 });
  });

  it('fails, without its URL in the reason, when the connection is reset or refused', async () => {
    hooks.answer = () => 'reset';
    expect(await send()).toEqual({ outcome: 'failed', reason: 'The connection failed (UND_ERR_SOCKET).' });
    await hooks.stop();
    expect(await send()).toEqual({ outcome: 'failed', reason: 'The connection failed (ECONNREFUSED).' });
  });

  it('fails when no answer comes, and rejects when we stop', async () => {
    const stopping = new AbortController();
    hooks.answer = () => {
      stopping.abort();
      return 'hang';
    };
    await expect(send({}, stopping.signal)).rejects.toThrow();

    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    hooks.answer = () => {
      vi.advanceTimersByTime(ATTEMPT_TIMEOUT_MS);
      return 'hang';
    };
    expect(await send()).toEqual({ outcome: 'failed', reason: 'No answer came within 15 s.' });
  });

  it.each(['127.0.0.1', 'localhost', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]'])(
    'does not reach our own receiver as %s by default',
    async (host) => {
      const outcome = await open({}).send({ webhook: hooks.url.replace('127.0.0.1', host) });
      expect(outcome).toEqual({
        outcome: 'refused',
        reason: expect.stringContaining('FENCELINE_WEBHOOK_ALLOW'),
      });
      expect(hooks.requests).toEqual([]);
    },
  );

  it('reaches a name whose address is allowed', async () => {
    expect(await send({ webhook: hooks.url.replace('127.0.0.1', 'localhost') })).toMatchObject({
      outcome: 'delivered',
    });
  });
});

describe('a text', () => {
  let twilio: TwilioReceiver;
  const send = (sms, settings = {}) => open({ twilio: { ...twilio.settings, ...settings } }).send({ sms });
  beforeEach(async () => {
    twilio = await startTwilioReceiver();
  });
  afterEach(() => twilio.stop());

  it.each(['', '/', '/2010-04-01'])('is posted as a form, to a base that ends in "%s"', async (ending) => {
    const outcome = await send('+15125550100', { url: twilio.url + ending });
    expect(outcome).toEqual({
      outcome: 'delivered',
      statusCode: 201,
      providerId: expect.stringMatching(/^SM/),
    });
    expect(twilio.texts).toEqual([{ To: '+15125550100', From: twilio.settings.from, Body: message.text }]);
  });

  it('can come from a messaging service', async () => {
    const from = `MG${'0'.repeat(32)}`;
    await send('+15125550100', { from });
    expect(twilio.texts).toEqual([{ To: '+15125550100', MessagingServiceSid: from, Body: message.text }]);
  });

  it("gives Twilio's reason for a refusal, without the account", async () => {
    expect(await send(UNSUBSCRIBED_NUMBER)).toMatchObject({
      outcome: 'refused',
      reason: "Twilio's error 21610: Unsubscribed from [account]",
    });
  });

  it.each([
    [201, 'delivered'],
    [401, 'refused'],
    [429, 'failed'],
    [503, 'failed'],
  ])('takes HTTP %d as %s, even with an unreadable body', async (status, outcome) => {
    twilio.answer = () => ({ status, body: '<html>' });
    expect(await send('+15125550100')).toMatchObject({ outcome });
  });
});

describe('an e-mail', () => {
  let smtp: SmtpReceiver;
  const send = (settings = {}) =>
    open({ mail: { ...smtp.settings, ...settings } }).send({ email: 'ops@example.com' });
  beforeEach(async () => {
    smtp = await startSmtpReceiver();
  });
  afterEach(() => smtp.stop());

  it('arrives as plain text, with an id that a repeat would share', async () => {
    expect(await send()).toEqual({ outcome: 'delivered' });
    expect(smtp.mails).toMatchObject([
      {
        recipients: ['ops@example.com'],
        subject: message.subject,
        text: `${message.text}\n`,
        html: false,
        messageId: '<message-1@example.com>',
      },
    ]);
  });

  it('fails on a 4xx answer or none, and is refused on a 5xx', async () => {
    smtp.refusals.push(451, 550);
    expect(await send()).toMatchObject({ outcome: 'failed', statusCode: 451 });
    expect(await send()).toMatchObject({
      outcome: 'refused',
      reason: 'The mail server answered 550 Not that mailbox',
    });
    await smtp.stop();
    expect(await send()).toMatchObject({ outcome: 'failed' });
  });

  it('does not repeat what the server says of a login', async () => {
    const smtpUrl = smtp.settings.smtpUrl.replace('p%40ss', 'wrong');
    expect(await send({ smtpUrl })).toMatchObject({ reason: 'The mail server answered 535 to our login.' });
  });
});

it.each([{ sms: '+15125550100' }, { email: 'ops@example.com' }])(
  'logs %o when it has no provider',
  async (destination) => {
    const { send, logged } = open({});
    expect(await send(destination)).toEqual({
      outcome: 'unconfigured',
      reason: expect.stringContaining('FENCELINE_'),
    });
    expect(JSON.parse(logged[0]).text).toBe(message.text);
  },
);
