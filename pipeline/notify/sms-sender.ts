import { Agent } from 'undici';
import type { Destination } from '../../schemas/fence.ts';
import type { DeliverySettings } from '../../schemas/settings.ts';
import { parseJson } from '../text/json-text.ts';
import { isObject } from '../text/values.ts';
import { basicAuthorization, httpPost, isRequestAtFault } from './http-post.ts';
import { type Message, plain } from './message.ts';
import type { Outcome, Sender } from './sender.ts';

const REASON_LENGTH = 300;
const MESSAGING_SERVICE = /^MG[0-9a-f]{32}$/i;

/** Creates a Message in Twilio's 2010-04-01 API. */
export function smsSender(twilio: NonNullable<DeliverySettings['twilio']>): Sender {
  const { accountSid, username, password, from } = twilio;
  const base = twilio.url.replace(/(\/2010-04-01)?\/*$/, '');
  const url = `${base}/2010-04-01/Accounts/${encodeURIComponent(accountSid)}/Messages.json`;
  const headers = {
    authorization: basicAuthorization(username, password),
    'content-type': 'application/x-www-form-urlencoded',
  };
  const dispatcher = new Agent();
  return {
    async send(destination: Destination, message: Message, signal: AbortSignal): Promise<Outcome> {
      const form = new URLSearchParams({
        To: destination.sms ?? '',
        [MESSAGING_SERVICE.test(from) ? 'MessagingServiceSid' : 'From']: from,
        Body: message.text,
      });
      const post = { dispatcher, headers, body: form.toString(), signal };
      const { outcome, answer } = await httpPost(url, post, isRequestAtFault);
      const said = parseJson(answer);
      if (!isObject(said)) return outcome;
      if (typeof said.sid === 'string') outcome.providerId = plain(said.sid);
      if (outcome.reason !== undefined && typeof said.message === 'string') {
        // Owners read the reason, and must not learn the operator's account from it.
        const error = said.message
          .replaceAll(accountSid, '[account]')
          .replaceAll(username, '[key]')
          .replaceAll(password, '[token]');
        outcome.reason = plain(`Twilio's error ${said.code ?? outcome.statusCode}: ${error}`, REASON_LENGTH);
      }
      return outcome;
    },
    close: () => dispatcher.destroy(),
  };
}
