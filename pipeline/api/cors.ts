import type { Api } from './api.ts';

const PREFLIGHT_SECONDS = 600;

/** Lets pages on these origins call the API. Keys travel in a header and never in a cookie, so no credentials are allowed. */
export async function allowOrigins(api: Api, origins: readonly string[]): Promise<void> {
  if (origins.length === 0) return;
  await api.register(import('@fastify/cors'), {
    origin: origins.includes('*') ? '*' : [...origins],
    methods: ['GET', 'POST', 'PUT', 'DELETE'],
    exposedHeaders: ['etag', 'retry-after', 'content-disposition', 'fenceline-since'],
    maxAge: PREFLIGHT_SECONDS,
  });
}
