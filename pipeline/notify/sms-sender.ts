import { Agent } from 'undici';
import type { Destination } from '../../schemas/fence.ts';
import type { DeliverySettings } from '../../schemas/settings.ts';
import { basicAuthorization, httpPost } from './http-post.ts';
import { type Message, plain } from './message.ts';
import type { Outcome, Sender } from './sender.ts';

const ANSWER_BYTES = 64 * 1024;
const REASON_LENGTH = 300;
const MESSAGING_SERVICE = /^MG[0-9a-f]{32}$/i;

interface TwilioAnswer {
  sid?: unknown;
  code?: unknown;
  message?: unknown;
}

/** Creates a Message in Twilio's 2010-04-01 API. */
export function smsSender(twilio: NonNullable<DeliverySettings['twilio']>): Sender {
  const { accountSid, authToken, from } = twilio;
  const base = twilio.url.replace(/(\/2010-04-01)?\/*$/, '');
  const url = `${base}/2010-04-01/Accounts/${encodeURIComponent(accountSid)}/Messages.json`;
  const headers = {
    authorization: basicAuthorization(accountSid, authToken),
    'content-type': 'application/x-www-form-urlencoded',
  };
  const dispatcher = new Agent({ maxResponseSize: ANSWER_BYTES });
  return {
    async send(destination: Destination, message: Message, signal: AbortSignal): Promise<Outcome> {
      const form = new URLSearchParams({
        To: destination.sms ?? '',
        [MESSAGING_SERVICE.test(from) ? 'MessagingServiceSid' : 'From']: from,
        Body: message.text,
      });
      const { outcome, body } = await httpPost(url, { dispatcher, headers, body: form.toString(), signal });
      // A text that was accepted must not be sent again for the sake of an unreadable answer.
      const answer = ((await body.json().catch(() => null)) ?? {}) as TwilioAnswer;
      if (typeof answer.sid === 'string') outcome.providerId = plain(answer.sid);
      if (outcome.reason !== undefined && typeof answer.message === 'string') {
        // Owners read the reason, and the account is the operator's.
        const said = answer.message.replaceAll(accountSid, '[account]').replaceAll(authToken, '[token]');
        outcome.reason = plain(`Twilio's error ${answer.code ?? outcome.statusCode}: ${said}`, REASON_LENGTH);
      }
      return outcome;
    },
    close: () => dispatcher.destroy(),
  };
}
