import { unescape as decodePercent } from 'node:querystring';
import { LIMITS } from '../../../schemas/limits.ts';
import type { GtfsRealtimeSettings } from '../../../schemas/settings.ts';
import { basicAuthorization } from '../../notify/http-post.ts';
import { parseJson } from '../../text/json-text.ts';
import { isObject, type JsonObject } from '../../text/values.ts';
import { isFeed } from '../gtfs-feed.ts';
import { decodeFeed } from '../gtfs-protobuf.ts';

const MAX_REDIRECTS = 5;

/** Its message is fit to show: it holds no URL, which may have a key in it. */
export class FeedFault extends Error {}

export async function fetchFeed(settings: GtfsRealtimeSettings, signal: AbortSignal): Promise<JsonObject> {
  const bytes = await download(settings, signal).catch((error) => {
    if (error instanceof FeedFault) throw error;
    if (signal.aborted) throw new FeedFault('The feed does not answer in time.');
    throw new FeedFault(`The feed cannot be reached (${error.cause?.code ?? error.name}).`);
  });
  const feed = parse(bytes);
  if (isObject(feed) && isFeed(feed)) return feed;
  throw new FeedFault('The answer is not GTFS-realtime, in protobuf or JSON. Check the URL and the key.');
}

function parse(bytes: Buffer): unknown {
  const isJson = /^\s*\{\s*"/.test(bytes.toString('utf8', 0, 64));
  try {
    return isJson ? parseJson(new TextDecoder().decode(bytes).trim()) : decodeFeed(bytes);
  } catch {
    return undefined;
  }
}

/** Follows redirects itself, since `fetch` would pass the key's header on to another site. */
async function download({ url, headers }: GtfsRealtimeSettings, signal: AbortSignal): Promise<Buffer> {
  let target = new URL(url);
  const { origin, hostname, username, password } = target;
  const login = username && {
    authorization: basicAuthorization(decodePercent(username), decodePercent(password)),
  };
  target.username = target.password = '';
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const mayHaveKey = [origin, `https://${hostname}`].includes(target.origin);
    const response = await fetch(target, {
      headers: { 'user-agent': 'Fenceline', ...(mayHaveKey && { ...login, ...headers }) },
      redirect: 'manual',
      signal,
    });
    if (response.ok) return readBody(response);
    await response.body?.cancel();
    const location = response.headers.get('location');
    if (response.status >= 400 || !location) throw new FeedFault(`The feed answers HTTP ${response.status}.`);
    target = new URL(location, target);
  }
  throw new FeedFault(`The feed redirects more than ${MAX_REDIRECTS} times.`);
}

async function readBody({ body }: Response): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of body ?? []) {
    length += chunk.length;
    if (length > LIMITS.bodyBytes) throw new FeedFault(`The feed is over ${LIMITS.bodyBytes / 2 ** 20} MiB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
