import type { TypeBoxTypeProvider } from '@fastify/type-provider-typebox';
import Fastify from 'fastify';
import { LIMITS } from '../../schemas/limits.ts';
import type { Context } from '../stream/context.ts';
import type { Api } from './api.ts';
import { readBodies } from './bodies.ts';
import { allowOrigins } from './cors.ts';
import { offerCsv } from './csv-lists.ts';
import { endEventStreams } from './event-stream.ts';
import { guardRoutes } from './guard.ts';
import { answerWithProblems, sendProblem } from './problems.ts';
import { serveReference } from './reference.ts';
import { ROUTES } from './routes/all.ts';
import { probeRoutes } from './routes/probes.ts';
import { validateRequests } from './validation.ts';

const REQUEST_TIMEOUT_MS = 120_000;
/** An escaped character of an id takes up to nine characters of the path. */
const MAX_PATH_PART_LENGTH = 9 * LIMITS.idLength;

/** The HTTP server. Without the `api` role it serves only the probes and metrics. */
export async function createApi(context: Context): Promise<Api> {
  const api: Api = Fastify({
    bodyLimit: LIMITS.bodyBytes,
    requestTimeout: REQUEST_TIMEOUT_MS,
    exposeHeadRoutes: false,
    routerOptions: { maxParamLength: MAX_PATH_PART_LENGTH, ignoreTrailingSlash: true },
    frameworkErrors: (_error, _request, reply) =>
      void sendProblem(reply, 400, 'The path is not a valid URL.'),
  }).withTypeProvider<TypeBoxTypeProvider>();
  answerWithProblems(api, context);
  // It comes before the guard, so that a browser may also read a refusal.
  await allowOrigins(api, context.settings.corsOrigins);
  guardRoutes(api, context);
  readBodies(api);
  offerCsv(api, context);
  validateRequests(api);
  api.addHook('preClose', async () => endEventStreams(api.server));
  const servesApi = context.settings.roles.includes('api');
  if (servesApi) await serveReference(api);
  probeRoutes(api, context);
  if (servesApi) for (const addRoutes of ROUTES) await addRoutes(api, context);
  return api;
}
