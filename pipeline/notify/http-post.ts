import { addAbortSignal } from 'node:stream';
import { type Dispatcher, request } from 'undici';
import { readRetryAfterMs } from './backoff.ts';
import type { Outcome } from './sender.ts';

/** Past either limit, the connection is dropped rather than wait for the rest of an answer's body. */
const ANSWER_BYTES = 64 * 1024;
const ANSWER_MS = 1000;

export interface Post {
  dispatcher: Dispatcher;
  headers: Record<string, string>;
  body: string;
  signal: AbortSignal;
}

/** Posts once, and follows no redirect. `isFinal` tells which failures would only be repeated by a retry. */
export async function httpPost(
  url: string,
  post: Post,
  isFinal: (statusCode: number) => boolean,
): Promise<{ outcome: Outcome; answer: string }> {
  const { statusCode, headers, body } = await request(url, {
    ...post,
    method: 'POST',
    headers: { 'user-agent': 'Fenceline', ...post.headers },
  });
  const answer = await readStart(body);
  if (statusCode >= 200 && statusCode < 300) return { outcome: { outcome: 'delivered', statusCode }, answer };
  const isRedirect = statusCode >= 300 && statusCode < 400;
  const outcome: Outcome = {
    outcome: isFinal(statusCode) ? 'refused' : 'failed',
    statusCode,
    reason: `The answer was HTTP ${statusCode}${isRedirect ? ', and redirects are not followed' : ''}.`,
    retryAfterMs: readRetryAfterMs([headers['retry-after']].flat()[0], Date.now()),
  };
  return { outcome, answer };
}

/** Whether the request itself is at fault, as opposed to its timing (408, 425 and 429) or the server (5xx). */
export function isRequestAtFault(statusCode: number): boolean {
  return statusCode < 500 && ![408, 425, 429].includes(statusCode);
}

export function basicAuthorization(user: string, password: string): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
}

async function readStart(body: Dispatcher.ResponseData['body']): Promise<string> {
  const chunks: Buffer[] = [];
  let length = 0;
  try {
    for await (const chunk of addAbortSignal(AbortSignal.timeout(ANSWER_MS), body)) {
      chunks.push(chunk);
      length += chunk.length;
      if (length >= ANSWER_BYTES) break;
    }
  } catch {
    // The status has come. A message that was accepted must not be sent again because its answer broke off.
  }
  return Buffer.concat(chunks).toString();
}
