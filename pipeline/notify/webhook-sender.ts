import { unescape as decodePercent } from 'node:querystring';
import type { Destination } from '../../schemas/fence.ts';
import { signWebhook } from '../client/webhooks.ts';
import type { AddressRule } from './address-rule.ts';
import { ForbiddenAddress, guardedAgent } from './guarded-agent.ts';
import { basicAuthorization, httpPost } from './http-post.ts';
import type { Message } from './message.ts';
import type { Outcome, Sender } from './sender.ts';
import { webhookFormatOf } from './webhook-formats.ts';

export function webhookSender(mayDial: AddressRule): Sender {
  const dispatcher = guardedAgent(mayDial);
  return {
    async send(destination: Destination, message: Message, signal: AbortSignal): Promise<Outcome> {
      const url = new URL(destination.webhook ?? '');
      const format = webhookFormatOf(url);
      format.adjustUrl?.(url);
      const body = JSON.stringify(format.body(message));
      const now = new Date();
      const headers: Record<string, string> = {
        'content-type': 'application/json',
        'webhook-id': message.id,
        'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
      };
      if (destination.secret) {
        headers['webhook-signature'] = signWebhook(destination.secret, message.id, now, body);
      }
      if (url.username || url.password) {
        headers.authorization = basicAuthorization(decodePercent(url.username), decodePercent(url.password));
      }
      try {
        const target = url.origin + url.pathname + url.search;
        const { outcome, answer } = await httpPost(
          target,
          { dispatcher, headers, body, signal },
          format.isFinal,
        );
        return { ...outcome, ...format.readAnswer?.(answer, outcome) };
      } catch (error) {
        if (error instanceof ForbiddenAddress) return { outcome: 'refused', reason: error.message };
        throw error;
      }
    },
    close: () => dispatcher.destroy(),
  };
}
