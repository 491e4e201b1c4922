import { type Dispatcher, request } from 'undici';
import { isPassingStatus, readRetryAfterMs } from './notification-retry.ts';
import type { Outcome } from './sender.ts';

export interface Post {
  dispatcher: Dispatcher;
  headers: Record<string, string>;
  body: string;
  signal: AbortSignal;
}

/** Posts once, following no redirect. The status settles the outcome; the caller reads or drops the body. */
export async function httpPost(
  url: string,
  post: Post,
): Promise<{ outcome: Outcome; body: Dispatcher.ResponseData['body'] }> {
  const { statusCode, headers, body } = await request(url, {
    ...post,
    method: 'POST',
    headers: { 'user-agent': 'Fenceline', ...post.headers },
  });
  if (statusCode >= 200 && statusCode < 300) return { outcome: { outcome: 'delivered', statusCode }, body };
  const isRedirect = statusCode >= 300 && statusCode < 400;
  const outcome: Outcome = {
    outcome: isPassingStatus(statusCode) ? 'failed' : 'refused',
    statusCode,
    reason: `The answer was HTTP ${statusCode}${isRedirect ? ', and redirects are not followed' : ''}.`,
    retryAfterMs: readRetryAfterMs([headers['retry-after']].flat()[0], Date.now()),
  };
  return { outcome, body };
}

export function basicAuthorization(user: string, password: string): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
}
