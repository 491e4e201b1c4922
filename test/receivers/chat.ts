import type { Answer, Received } from './http-receiver.ts';

/** Paths of the shapes that each service hands out. */
export const CHAT_PATHS = {
  slack: `/services/T0000000A/B0000000B/${'s'.repeat(24)}`,
  discord: `/api/webhooks/${'1'.repeat(19)}/${'d'.repeat(68)}`,
  teamsConnector: `/webhookb2/${'a'.repeat(36)}@${'b'.repeat(36)}/IncomingWebhook/${'c'.repeat(32)}/${'d'.repeat(36)}`,
  teamsWorkflow: `/powerautomate/automations/direct/workflows/${'f'.repeat(32)}/triggers/manual/paths/invoke`,
};

/** Stands in for Slack, Discord and Teams: it refuses a body that their documents do not allow. */
export function answerAsChat({ path, body }: Received): Answer {
  const { text, blocks = [], content, type, attachments } = JSON.parse(body);
  if (path.startsWith(CHAT_PATHS.slack)) {
    if (!text) return { status: 400, body: 'no_text' };
    const fits = blocks.every((block) => block.text.text.length >= 1 && block.text.text.length <= 3000);
    return fits ? { status: 200, body: 'ok' } : { status: 400, body: 'invalid_blocks' };
  }
  if (path.startsWith(CHAT_PATHS.discord)) {
    if (content?.length <= 2000)
      return path.includes('wait=true') ? { status: 200, body: '{}' } : { status: 204 };
    return { status: 400, body: JSON.stringify({ message: 'Cannot send an empty message', code: 50006 }) };
  }
  const isCard =
    type === 'message' &&
    attachments?.[0].contentType === 'application/vnd.microsoft.card.adaptive' &&
    attachments[0].content.type === 'AdaptiveCard';
  if (!isCard || Buffer.byteLength(body) > 28_000) return { status: 400 };
  return path.startsWith(CHAT_PATHS.teamsConnector) ? { status: 200, body: '1' } : { status: 202 };
}
