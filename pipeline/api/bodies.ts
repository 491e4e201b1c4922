import type { IncomingHttpHeaders } from 'node:http';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import type { FastifyRequest } from 'fastify';
import { LIMITS } from '../../schemas/limits.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { parseJson, Unreadable } from '../text/json-text.ts';
import type { Api } from './api.ts';

/** The most memory that all requests in progress may take. Each counts as its body plus a fixed overhead. */
const MAX_HELD_BYTES = 4 * LIMITS.bodyBytes;
const REQUEST_OVERHEAD_BYTES = 16 * 1024;
/** The size that is assumed for a chunked body, which states no length. */
const UNSTATED_BYTES = 1024 * 1024;

const unzip = promisify(gunzip);

/** Reads every body as JSON, whatever its content type: `curl -d` and many trackers state the wrong one. */
export function readBodies(api: Api): void {
  limitHeldBytes(api);
  api.removeAllContentTypeParsers();
  api.addContentTypeParser('*', { parseAs: 'buffer' }, (request, body: Buffer, done) => {
    const encoding = request.headers['content-encoding'] ?? 'identity';
    if (encoding !== 'identity') {
      unpack(body, encoding)
        .then((bytes) => readBody(request, bytes))
        .then((value) => done(null, value), done);
      return;
    }
    try {
      done(null, readBody(request, body));
    } catch (error) {
      done(error as Error);
    }
  });
}

function readBody(request: FastifyRequest, bytes: Buffer): unknown {
  const text = bytes.toString();
  if (request.routeOptions.config.body === 'text') return text;
  if (text.trim() === '') return undefined;
  const value = parseJson(text.trim());
  if (value instanceof Unreadable) throw new Refusal('invalid', `The body cannot be read: ${value.reason}`);
  return value;
}

async function unpack(body: Buffer, encoding: string): Promise<Buffer> {
  if (encoding !== 'gzip')
    throw new Refusal('invalid', 'Content-Encoding must be gzip, or absent.', 'Content-Encoding');
  return unzip(body, { maxOutputLength: LIMITS.bodyBytes }).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ERR_BUFFER_TOO_LARGE'
      ? new Refusal('too-large', `A body may unpack to ${LIMITS.bodyBytes / 2 ** 20} MiB. Send it in parts.`)
      : new Refusal('invalid', `The body is not gzip: ${error.message}`, 'Content-Encoding');
  });
}

/** Refuses a request before reading its body if too much is in progress, so that memory stays bounded. */
function limitHeldBytes(api: Api): void {
  let heldBytes = 0;
  api.addHook('onRequest', (request, reply, done) => {
    if (request.method === 'GET') return done();
    const bytes = Math.min(LIMITS.bodyBytes, expectedBytes(request.headers)) + REQUEST_OVERHEAD_BYTES;
    if (heldBytes + bytes > MAX_HELD_BYTES) {
      return done(new Refusal('busy', 'Too much is being sent at once. Send this again shortly.'));
    }
    heldBytes += bytes;
    reply.raw.once('close', () => {
      heldBytes -= bytes;
    });
    done();
  });
}

function expectedBytes(headers: IncomingHttpHeaders): number {
  const statedBytes = Number(
    headers['content-length'] ?? (headers['transfer-encoding'] ? UNSTATED_BYTES : 0),
  );
  return headers['content-encoding'] ? 20 * statedBytes : statedBytes;
}
