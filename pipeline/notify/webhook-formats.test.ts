import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { answerAsChat, CHAT_PATHS } from '../../test/receivers/chat.ts';
import { startWebhookReceiver } from '../../test/receivers/webhook.ts';
import { addressRule } from './address-rule.ts';
import { alertMessage, trialMessage } from './message.ts';
import { webhookFormatOf } from './webhook-formats.ts';
import { webhookSender } from './webhook-sender.ts';

const MAP = 'https://www.openstreetmap.org/?mlat=1.00000&mlon=2.00000';
const messageOf = (vehicleName, fenceName = 'Yard') => {
  const alert = { type: 'exit', vehicleId: 'v', fenceId: 'f', fenceName, timestamp: '2027-01-01T03:05:00Z' };
  return alertMessage({ id: 'id', vehicleName, alert: { ...alert, latitude: 1, longitude: 2 } }, 'UTC');
};
// These URLs are only parsed, never dialled.
const formatOf = (service) => webhookFormatOf(new URL(`https://relay.example${CHAT_PATHS[service] ?? '/'}`));

let hooks;
let sender;
const send = (path, message = messageOf('Van')) =>
  sender.send({ webhook: hooks.url + path }, message, new AbortController().signal);
beforeAll(async () => {
  hooks = await startWebhookReceiver();
  sender = webhookSender(addressRule([new URL(hooks.url).host]));
});
afterAll(() => Promise.all([sender.close(), hooks.stop()]));

it.each([
  ['hooks.slack.com/services/T1/B1/x', 'slack'],
  ['HOOKS.slack-gov.com/T1/B1/x', 'slack'],
  ['hooks.slack.com/triggers/T1/1/x', 'standard'],
  ['hooks.slack.com.example.com/hook', 'standard'],
  ['discord.com/api/webhooks/1/x?thread_id=2', 'discord'],
  ['ptb.discordapp.com/api/v10/webhooks/1/x/slack', 'discord'],
  ['example.com/api/webhooks/1/x', 'standard'],
  ['example.com/services/fleet/bus/1', 'standard'],
  ['acme.webhook.office.com/webhookb2/a@b/IncomingWebhook/c/d', 'teamsConnector'],
  ['prod-1.uksouth.logic.azure.com:443/workflows/a1/triggers/manual/paths/invoke?sig=x', 'teamsWorkflow'],
  [`a.0b.environment.api.powerplatform.com:443${CHAT_PATHS.teamsWorkflow}?sig=x`, 'teamsWorkflow'],
])('%s takes the format %s', (url, service) => {
  expect(webhookFormatOf(new URL(`https://${url}`))).toBe(formatOf(service));
});

it.each(Object.entries(CHAT_PATHS))(
  '%s accepts an alert, the longest names and a trial',
  async (_name, path) => {
    hooks.answer = answerAsChat;
    const longest = ['&', '*', '🚌'].map((mark) => messageOf(mark.repeat(500), mark.repeat(500)));
    for (const message of [messageOf('Van'), ...longest, trialMessage('id', 0, 'UTC')]) {
      expect(await send(path, message)).toMatchObject({ outcome: 'delivered' });
    }
  },
);

it('asks Discord to confirm, in the thread that the URL names', async () => {
  await send(`${CHAT_PATHS.discord}/slack?thread_id=7`);
  expect(hooks.requests.at(-1).path).toBe(`${CHAT_PATHS.discord}?thread_id=7&wait=true`);
});

const THROTTLED =
  'Webhook message delivery failed with error: Microsoft Teams endpoint returned HTTP error 429';
it.each([
  ['slack', 404, 'no_service', { outcome: 'refused', reason: 'Slack answered HTTP 404: no_service' }],
  ['slack', 429, 'rate_limited', { outcome: 'failed', retryAfterMs: 2000 }],
  ['slack', 500, '<html>', { outcome: 'failed', reason: 'The answer was HTTP 500.' }],
  [
    'discord',
    404,
    '{"message":"Unknown Webhook"}',
    { outcome: 'refused', reason: 'Discord answered HTTP 404: Unknown Webhook' },
  ],
  ['discord', 429, '{"retry_after":1.5}', { outcome: 'failed', retryAfterMs: 2000 }],
  ['teamsConnector', 200, THROTTLED, { outcome: 'failed', statusCode: 429 }],
  ['teamsWorkflow', 401, '', { outcome: 'failed' }],
])('reads the answer of %s, HTTP %d', async (service, status, body, expected) => {
  hooks.answer = () => ({ status, body, headers: { 'retry-after': '2' } });
  expect(await send(CHAT_PATHS[service])).toMatchObject(expected);
});

it('gives Slack plain text, and no link but the map', () => {
  const text = '&lt;!channel&gt; *a* &amp; left "&lt;http://a.example|b&gt;" on 1 Jan 2027 at 03:05 UTC.';
  expect(formatOf('slack').body(messageOf('<!channel> *a* &', '<http://a.example|b>'))).toMatchObject({
    text,
    mrkdwn: false,
    parse: 'none',
    blocks: [
      { text: { type: 'plain_text', text, emoji: false } },
      { text: { type: 'mrkdwn', text: `<${MAP.replace('&', '&amp;')}|Show on a map>` } },
    ],
  });
});

it.each([
  ['van-1', 'van-1'],
  ['@everyone <@1>', '\\@everyone \\<\\@1\\>'],
  ['[a](https://b.example)', '\\[a\\](https\\://b\\.example)'],
  ['discord.gg/a :100:', 'discord\\.gg/a \\:100\\:'],
  ['-# small', '\\-\\# small'],
  ['1. first', '1\\. first'],
])('gives Discord the name %s as %s', (name, escaped) => {
  expect(formatOf('discord').body(messageOf(name))).toEqual({
    content: `${escaped} left "Yard" on 1 Jan 2027 at 03:05 UTC.\n${MAP}`,
    allowed_mentions: { parse: [] },
    flags: 4,
  });
});

it('leaves Discord no mark unescaped, and loses no character', () => {
  const name = fc.string({ unit: fc.constantFrom(...'\\*_~`|<>[]()@#-:/. a1'), maxLength: 40 });
  fc.assert(
    fc.property(name, name, (vehicleName, fenceName) => {
      const message = messageOf(vehicleName, fenceName);
      const { content } = formatOf('discord').body(message);
      expect(content.replace(/\\(.)/g, '$1')).toBe(message.text);
      expect(content.split('\n')[0].replace(/\\./g, 'x')).not.toMatch(/[\\*_~`|<>[\]@#]|:\/\/|^-/);
    }),
    { seed: 1 },
  );
});

it("gives Teams text runs, which have no Markdown, and keeps the alert's fields for a flow", () => {
  const body = formatOf('teamsWorkflow').body(messageOf('[a](b) {{DATE(0)}}'));
  expect(body).toMatchObject({ type: 'message', alertType: 'exit', vehicleId: 'v' });
  const text = '[a](b) {\u200b{DATE(0)}} left "Yard" on 1 Jan 2027 at 03:05 UTC.';
  expect(body.attachments[0].content).toMatchObject({
    body: [{ type: 'RichTextBlock', inlines: [{ type: 'TextRun', text }] }],
    actions: [{ type: 'Action.OpenUrl', url: MAP }],
  });
});
