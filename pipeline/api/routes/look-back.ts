import Type from 'typebox';
import { TimeQuery } from '../../../schemas/query.ts';
import { Id, Timestamp } from '../../../schemas/scalars.ts';
import { requestLookBack } from '../../geofence/repair/look-back.ts';
import type { Context } from '../../stream/context.ts';
import type { Api } from '../api.ts';

export function lookBackRoutes(api: Api, context: Context): void {
  api.post(
    '/v1/fences/:id/look-back',
    {
      config: { allow: 'writers' },
      schema: {
        tags: ['Fences'],
        summary: "Find a fence's visits in the stored positions",
        description:
          '`from` is needed, and `to` is now by default. No one is notified. The work counts in `lag` until it is done.',
        params: Type.Object({ id: Id }),
        body: Type.Object(TimeQuery.properties, { additionalProperties: false }),
        response: { 202: Type.Object({ from: Timestamp, to: Timestamp }) },
      },
    },
    async ({ access, params, body }, reply) =>
      reply.code(202).send(await requestLookBack(context, access, params.id, body)),
  );
}
