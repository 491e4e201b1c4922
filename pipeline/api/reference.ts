import { createRequire } from 'node:module';
import swagger from '@fastify/swagger';
import swaggerUi from '@fastify/swagger-ui';
import type { Api } from './api.ts';
import { completeDocument } from './openapi.ts';

/** Serves the OpenAPI document of the routes added after this, and a page that shows it. */
export async function serveReference(api: Api): Promise<void> {
  const { version, description } = createRequire(import.meta.url)('#root/package.json');
  await api.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Fenceline', version, description },
      components: { securitySchemes: { key: { type: 'http', scheme: 'bearer' } } },
    },
    transformObject: (document) =>
      completeDocument('openapiObject' in document ? document.openapiObject : {}),
  });
  await api.register(swaggerUi, { routePrefix: '/docs', staticCSP: true, theme: { title: 'Fenceline API' } });
  api.get('/openapi.json', { schema: { hide: true } }, () => api.swagger());
}
