import { unescape as decodePercents } from 'node:querystring';
import { Refusal } from '../../../../schemas/refusal.ts';

export interface Endpoint {
  /** With no credentials in it, so it is safe in a message, and no slash at its end. */
  url: string;
  /** The value of the Authorization header. */
  authorization?: string;
}

/** Takes the credentials out of a server's URL. An API key wins over them. */
export function readEndpoint(text: string, variable: string, apiKey?: string): Endpoint {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new Refusal('invalid', `${variable} must be a URL that starts with http:// or https://.`);
  }
  const endpoint: Endpoint = { url: url.origin + url.pathname.replace(/\/$/, '') };
  if (apiKey !== undefined) endpoint.authorization = `ApiKey ${apiKey}`;
  else if (url.username !== '') {
    const pair = `${decodePercents(url.username)}:${decodePercents(url.password)}`;
    endpoint.authorization = `Basic ${Buffer.from(pair).toString('base64')}`;
  }
  return endpoint;
}
