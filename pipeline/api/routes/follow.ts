import { LinkView, type MapLook } from '../../../schemas/link.ts';
import { Problem } from '../../../schemas/problem.ts';
import { followLink, openLink } from '../../links/follow.ts';
import type { Context } from '../../stream/context.ts';
import type { Api } from '../api.ts';
import { keyOf } from '../guard.ts';

/** What a link's holder may call. These routes are outside /v1/, where every route needs a key. */
export async function followRoutes(api: Api, context: Context): Promise<void> {
  await api.register(async (scope: Api) => {
    scope.addHook('onRequest', async (_request, reply) => void reply.header('cache-control', 'no-store'));
    scope.get(
      '/follow/position',
      {
        schema: {
          tags: ['Links'],
          summary: 'Where the vehicle of a link is now',
          description: "It takes the link's token in place of a key. A link that has ended is a 404.",
          security: [{ key: [] }],
          response: { 200: LinkView, default: Problem },
        },
      },
      (request) => followLink(context, keyOf(request)),
    );
    scope.get('/follow/map', { schema: { hide: true } }, async (request): Promise<MapLook> => {
      await openLink(context, keyOf(request));
      return { isDemo: context.settings.isDemo === true, styleUrl: context.settings.mapStyleUrl };
    });
  });
}
