import Type from 'typebox';
import { Alert } from '../../../schemas/alert.ts';
import { ALERT_TYPES } from '../../../schemas/rules.ts';
import { Id } from '../../../schemas/scalars.ts';
import { streamAlerts } from '../../history/alert-stream.ts';
import type { Context } from '../../stream/context.ts';
import type { Api } from '../api.ts';
import { lastEventIdOf, sendEvents } from '../event-stream.ts';

const GAP = { detail: 'Some alerts are too old for the stream. GET /v1/alerts has them.' };

export function alertStreamRoutes(api: Api, context: Context): void {
  api.get(
    '/v1/alerts/stream',
    {
      config: { allow: 'readers' },
      schema: {
        tags: ['Alerts'],
        summary: 'Alerts as they are raised, as server-sent events',
        description:
          'Send `Last-Event-ID` to resume. An event named `gap` says that some were too old to resume from. ' +
          'One named `refused` ends the stream, and says why its key no longer works.',
        querystring: Type.Object({
          vehicleId: Type.Optional(Id),
          fenceId: Type.Optional(Id),
          type: Type.Optional(Type.Array(Type.Enum(ALERT_TYPES))),
        }),
        response: { 200: { description: 'A stream', content: { 'text/event-stream': { schema: Alert } } } },
      },
    },
    async (request, reply) => {
      const filter = { ...request.query, lastEventId: lastEventIdOf(request) };
      await sendEvents(request, reply, (stream) =>
        streamAlerts(context, request.access, filter, {
          onAlert: (alert, id) => stream.send(alert, { id }),
          onGap: () => stream.send(GAP, { event: 'gap' }),
          onFault: stream.end,
        }),
      );
    },
  );
}
