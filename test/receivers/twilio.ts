import { randomBytes } from 'node:crypto';
import { type Answer, type Received, startHttpReceiver } from './http-receiver.ts';

/** The stand-in refuses this one, as Twilio does a number that has replied STOP. */
export const UNSUBSCRIBED_NUMBER = '+15125550199';

export type TwilioReceiver = Awaited<ReturnType<typeof startTwilioReceiver>>;

/** A stand-in for Twilio's Messages resource, which checks the path, the login and the form. */
export async function startTwilioReceiver() {
  const hex = () => randomBytes(16).toString('hex');
  const [accountSid, authToken, from] = [`AC${hex()}`, hex(), '+15125550111'];
  const [apiKey, apiSecret] = [`SK${hex()}`, hex()];
  const logins = [`${accountSid}:${authToken}`, `${apiKey}:${apiSecret}`].map(
    (login) => `Basic ${btoa(login)}`,
  );
  const texts: Record<string, string>[] = [];
  const json = (status, body): Answer => ({ status, body: JSON.stringify(body) });
  const error = (status, code, message) => json(status, { code, message, status });

  const accept = ({ path, headers, body }: Received): Answer => {
    const form = Object.fromEntries(new URLSearchParams(body));
    if (path !== `/2010-04-01/Accounts/${accountSid}/Messages.json`)
      return error(404, 20404, `${path} was not found`);
    if (!logins.includes(headers.authorization ?? '')) return error(401, 20003, 'Bad login');
    if (headers['content-type'] !== 'application/x-www-form-urlencoded') return error(400, 21604, 'No To');
    if (!form.From && !form.MessagingServiceSid) return error(400, 21603, 'No From');
    if (!/^\+\d{7,15}$/.test(form.To)) return error(400, 21211, 'Bad To');
    if (form.To === UNSUBSCRIBED_NUMBER) return error(400, 21610, `Unsubscribed from ${accountSid}`);
    if (!form.Body || form.Body.length > 1600) return error(400, 21617, 'Bad Body');
    texts.push(form);
    return json(201, { sid: `SM${hex()}`, status: 'queued' });
  };
  const receiver = await startHttpReceiver(accept);
  return Object.assign(receiver, {
    accept,
    /** The forms that it accepted. */
    texts,
    settings: { accountSid, username: accountSid, password: authToken, from, url: receiver.url },
    apiKeyVariables: { FENCELINE_TWILIO_API_KEY: apiKey, FENCELINE_TWILIO_API_SECRET: apiSecret },
    variables: {
      FENCELINE_TWILIO_ACCOUNT_SID: accountSid,
      FENCELINE_TWILIO_AUTH_TOKEN: authToken,
      FENCELINE_TWILIO_FROM: from,
      FENCELINE_TWILIO_URL: receiver.url,
    },
  });
}
