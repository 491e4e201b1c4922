import { rootCertificates } from 'node:tls';
import { Agent, type Dispatcher, request } from 'undici';
import type { ClusterSettings, OAuthSettings } from '../../../../schemas/settings.ts';

const REQUEST_TIMEOUT_MS = 3000;
/** A token is replaced when this much of its life has passed, so a broker is never given one that is about to expire. */
const USED_SHARE = 0.5;
/** For a server that does not say. */
const ASSUMED_LIFE_SECONDS = 60;

/** The token server is there, and the settings are wrong. */
export class TokenRefused extends Error {}

interface Token {
  value: string;
  renewAtMs: number;
  expiresAtMs: number;
}

/** A process has dozens of connections, which share their tokens. */
const sources = new WeakMap<OAuthSettings, { token?: Token; renewal?: Promise<Token> }>();

/** kafkajs calls this at each login, and logs in again before the broker ends a session. */
export async function currentToken(
  oauth: OAuthSettings,
  ca: ClusterSettings['certificateAuthority'],
): Promise<string> {
  const source = sources.get(oauth) ?? {};
  sources.set(oauth, source);
  if (source.token && Date.now() < source.token.renewAtMs) return source.token.value;
  if (!source.renewal) {
    const agent = new Agent({ connect: { ca: ca && [ca, ...rootCertificates] } });
    source.renewal = requestToken(oauth, agent).finally(() => {
      source.renewal = undefined;
      return agent.destroy();
    });
  }
  try {
    source.token = await source.renewal;
  } catch (error) {
    // The token in hand serves through a short outage.
    if (!source.token || Date.now() >= source.token.expiresAtMs) throw error;
  }
  return source.token.value;
}

/** The client credentials grant: RFC 6749, section 4.4. */
async function requestToken(oauth: OAuthSettings, dispatcher: Dispatcher): Promise<Token> {
  const { tokenUrl, clientId, clientSecret, scope } = oauth;
  const login = [clientId, clientSecret].map(encodeURIComponent).join(':');
  const askedAtMs = Date.now();
  const server = `the OAuth server at ${new URL(tokenUrl).host}`;
  const { statusCode, body } = await request(tokenUrl, {
    method: 'POST',
    headers: {
      accept: 'application/json',
      authorization: `Basic ${Buffer.from(login).toString('base64')}`,
      'content-type': 'application/x-www-form-urlencoded',
    },
    body: String(new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }) })),
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    dispatcher,
  }).catch((error) => {
    throw new Error(`could not reach ${server}: ${error.message || error.code}`);
  });
  const answer = ((await body.json().catch(() => null)) ?? {}) as Record<string, unknown>;
  if (typeof answer.access_token !== 'string') {
    const reason = typeof answer.error === 'string' ? ` (${answer.error.slice(0, 100)})` : '';
    const isPassing = statusCode >= 500 || statusCode === 429;
    throw new (isPassing ? Error : TokenRefused)(`${server} answered ${statusCode}${reason}, with no token`);
  }
  const lifeMs = 1000 * (Number(answer.expires_in) || ASSUMED_LIFE_SECONDS);
  return {
    value: answer.access_token,
    renewAtMs: askedAtMs + USED_SHARE * lifeMs,
    expiresAtMs: askedAtMs + lifeMs,
  };
}
