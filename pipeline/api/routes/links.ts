import Type from 'typebox';
import { Link, LinkQuery, LinkRequest, NewLink } from '../../../schemas/link.ts';
import { PageOf } from '../../../schemas/query.ts';
import { Id } from '../../../schemas/scalars.ts';
import { every } from '../../concurrency/every.ts';
import { dropEndedLinks } from '../../links/link-life.ts';
import { createLink, listLinks, revokeLink } from '../../links/links.ts';
import type { Stop } from '../../ports/log.ts';
import type { Context } from '../../stream/context.ts';
import type { Api } from '../api.ts';

const CLEANING_INTERVAL_MS = 5 * 60_000;
const tags = ['Links'];
const config = { allow: 'writers' } as const;

export function linkRoutes(api: Api, context: Context): void {
  api.post(
    '/v1/links',
    {
      config,
      schema: {
        tags,
        summary: "Make a link that follows a vehicle, or an order's courier, with no sign-in",
        description: 'Give `vehicleId` or `orderId`. The token is shown this once.',
        body: LinkRequest,
        response: { 201: NewLink },
      },
    },
    async ({ access, body }, reply) =>
      reply
        .code(201)
        .header('cache-control', 'no-store')
        .send(await createLink(context, access, body)),
  );
  api.get(
    '/v1/links',
    {
      config,
      schema: {
        tags,
        summary: 'List the links that still work, newest first',
        querystring: LinkQuery,
        response: { 200: PageOf(Link) },
      },
    },
    ({ access, query }) => listLinks(context, access, query),
  );
  api.delete(
    '/v1/links/:id',
    { config, schema: { tags, summary: 'Revoke a link', params: Type.Object({ id: Id }) } },
    async ({ access, params }, reply) => {
      await revokeLink(context, access, params.id);
      return reply.code(204).send();
    },
  );
  cleanWhileListening(api, context);
}

function cleanWhileListening(api: Api, context: Context): void {
  let stop: Stop | undefined;
  api.addHook('onListen', async () => {
    stop = every(CLEANING_INTERVAL_MS, () => dropEndedLinks(context), context.logger);
  });
  api.addHook('onClose', async () => stop?.());
}
