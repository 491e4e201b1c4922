import Type, { type TObject, type TSchema } from 'typebox';
import { AcknowledgeRequest, StoredAlert } from '../../../schemas/acknowledgement.ts';
import { Visit } from '../../../schemas/alert.ts';
import { AlertsQuery, HistoryQuery, PositionsQuery, VisitsQuery } from '../../../schemas/history-query.ts';
import { StoredPosition } from '../../../schemas/position.ts';
import { PageOf } from '../../../schemas/query.ts';
import { POSITIONS } from '../../../schemas/records/position.ts';
import { Rejection } from '../../../schemas/rejection.ts';
import { Id, UserData } from '../../../schemas/scalars.ts';
import { historySearch, readPage, rejectionSearch, visitSearch } from '../../history/history.ts';
import { acknowledge, alertSearch, readAlert } from '../../notify/acknowledgements.ts';
import type { Context } from '../../stream/context.ts';
import type { Api } from '../api.ts';

export function historyRoutes(api: Api, context: Context): void {
  api.get(
    '/v1/positions',
    listOf(StoredPosition, PositionsQuery, 'Find past positions by area, time, vehicle and `attr.NAME`'),
    ({ access, query }) => readPage(historySearch(context, access, POSITIONS, query), query),
  );
  api.get(
    '/v1/alerts',
    listOf(StoredAlert, AlertsQuery, 'Find alerts by area, time, vehicle, fence and type'),
    ({ access, query }) => readPage(alertSearch(context, access, query), query),
  );
  const alertSchema = { tags: ['Alerts'], params: Type.Object({ id: Id }), response: { 200: StoredAlert } };
  api.get(
    '/v1/alerts/:id',
    { config: { allow: 'readers' }, schema: { ...alertSchema, summary: 'Read one alert' } },
    ({ access, params }) => readAlert(context, access, params.id),
  );
  api.post(
    '/v1/alerts/:id/acknowledge',
    {
      config: { allow: 'writers' },
      schema: {
        ...alertSchema,
        summary: 'Record that somebody has taken an alert on',
        body: AcknowledgeRequest,
      },
    },
    ({ access, params, body }) => acknowledge(context, access, params.id, body?.note),
  );
  api.get(
    '/v1/visits',
    listOf(
      Visit,
      VisitsQuery,
      'Find visits and breaches by where they began, the time they overlap, vehicle and fence',
    ),
    ({ access, query }) => readPage(visitSearch(context, access, query), query),
  );
  api.get(
    '/v1/rejected',
    listOf(Rejection, HistoryQuery, 'List refused inputs, by when they were received'),
    ({ access, query }) => readPage(rejectionSearch(context, access, query), query),
  );
}

interface ListOptions<Query> {
  config: { allow: 'readers' };
  schema: { tags: string[]; summary: string; querystring: Query; response: { 200: TSchema } };
}

export function listOf<Query extends TSchema>(
  item: TSchema,
  querystring: Query,
  summary: string,
): ListOptions<Query> {
  const page = Type.Object({ ...(PageOf(item) as TObject).properties, plan: Type.Optional(UserData) });
  return {
    config: { allow: 'readers' },
    schema: { tags: ['History'], summary, querystring, response: { 200: page } },
  };
}
