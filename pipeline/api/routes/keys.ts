import Type from 'typebox';
import { Key, KeyQuery, KeyRequest, ListedKey } from '../../../schemas/key.ts';
import { PageOf } from '../../../schemas/query.ts';
import { Id } from '../../../schemas/scalars.ts';
import type { Context } from '../../stream/context.ts';
import type { Api } from '../api.ts';
import { createKey, listKeys, revokeKey } from '../keys.ts';

const tags = ['Keys'];
const config = { allow: 'writers' } as const;

export function keyRoutes(api: Api, context: Context): void {
  api.post(
    '/v1/keys',
    {
      config,
      schema: {
        tags,
        summary: 'Make a key, which is shown this once',
        description:
          'An owner can make viewer and device keys for their own data. No key outlives the one that makes it.',
        body: KeyRequest,
        response: { 201: Type.Object({ ...Key.properties, key: Type.String() }) },
      },
    },
    async ({ access, body }, reply) =>
      reply
        .code(201)
        .header('cache-control', 'no-store')
        .send(await createKey(context, access, body)),
  );
  api.get(
    '/v1/keys',
    {
      config,
      schema: { tags, summary: 'List keys', querystring: KeyQuery, response: { 200: PageOf(ListedKey) } },
    },
    ({ access, query }) => listKeys(context, access, query),
  );
  api.delete(
    '/v1/keys/:id',
    { config, schema: { tags, summary: 'Revoke a key', params: Type.Object({ id: Id }) } },
    async ({ access, params }, reply) => {
      await revokeKey(context, access, params.id);
      return reply.code(204).send();
    },
  );
}
