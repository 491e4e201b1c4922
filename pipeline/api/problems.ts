import { STATUS_CODES } from 'node:http';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { LIMITS } from '../../schemas/limits.ts';
import type { Problem } from '../../schemas/problem.ts';
import { Refusal, type RefusalKind } from '../../schemas/refusal.ts';
import { LogUnavailable } from '../ports/log.ts';
import type { Context } from '../stream/context.ts';
import { maskSecrets } from '../text/secrets.ts';
import type { Api } from './api.ts';

const STATUS_OF: Record<RefusalKind, number> = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  'not-found': 404,
  conflict: 409,
  stale: 412,
  'too-large': 413,
  busy: 429,
  unavailable: 503,
};

/** Answers every error with an RFC 9457 document. */
export function answerWithProblems(api: Api, { logger, runtime }: Context): void {
  api.setNotFoundHandler((request, reply) => {
    sendProblem(reply, 404, `There is no route ${request.method} ${pathOf(request)}. /docs lists them.`);
  });
  api.setErrorHandler(async (error: FastifyError, request, reply) => {
    if (error instanceof Refusal) {
      // Some apps send their login only once they are asked for it.
      const scheme = request.routeOptions.config.takesDeviceLogin ? 'Basic realm="Fenceline"' : 'Bearer';
      if (error.kind === 'unauthenticated') reply.header('www-authenticate', scheme);
      return sendProblem(reply, STATUS_OF[error.kind], error.message, { field: error.field });
    }
    if (error.statusCode === 413) {
      // Keep the connection open. Otherwise a client that is still sending gets a broken pipe, not this message.
      reply.removeHeader('connection');
      return sendProblem(reply, 413, `A body may be ${LIMITS.bodyBytes / 2 ** 20} MiB. Send it in parts.`);
    }
    if (error.code?.startsWith('FST_') && error.statusCode && error.statusCode < 500) {
      return sendProblem(reply, error.statusCode, error.message);
    }
    if (request.raw.errored) return sendProblem(reply, 400, 'The request was cut short.');
    if (error instanceof LogUnavailable) {
      logger.warn(`A request failed. ${error.message}`);
      return sendProblem(
        reply,
        503,
        'This needs kafka, which is not working. A write may or may not have been stored: send it again.',
      );
    }
    const down = (await runtime.check()).find(({ name, problem }) => problem && name !== 'kafka-data');
    if (down)
      return sendProblem(reply, 503, `This needs ${down.name}, which is not working. Try again shortly.`);
    logger.error({ err: error, route: `${request.method} ${request.routeOptions.url}` }, 'A request failed');
    return sendProblem(reply, 500, "Something went wrong on our side. The server's log has the cause.");
  });
}

export function sendProblem(
  reply: FastifyReply,
  status: number,
  detail: string,
  extra: object = {},
): FastifyReply {
  const problem: Problem = {
    type: 'about:blank',
    title: STATUS_CODES[status] ?? '',
    status,
    detail,
    ...extra,
  };
  if (status === 429 || status === 503) reply.header('retry-after', '1');
  return reply.code(status).type('application/problem+json; charset=utf-8').send(JSON.stringify(problem));
}

/** A device's key may be in the query or in the path, and apps write the answers that they get to their logs. */
function pathOf(request: FastifyRequest): string {
  return maskSecrets(request.url.split('?')[0]).slice(0, 200);
}
