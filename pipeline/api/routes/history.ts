import Type, { type TObject, type TSchema } from 'typebox';
import { AcknowledgeRequest, StoredAlert } from '../../../schemas/acknowledgement.ts';
import { Visit } from '../../../schemas/alert.ts';
import { AlertsQuery, PositionsQuery, VisitsQuery } from '../../../schemas/history-query.ts';
import { StoredPosition } from '../../../schemas/position.ts';
import { PageOf } from '../../../schemas/query.ts';
import { POSITIONS } from '../../../schemas/records/position.ts';
import {
  GROUPED_REJECTIONS,
  Rejection,
  RejectionGroup,
  RejectionGroupsQuery,
  RejectionsQuery,
} from '../../../schemas/rejection.ts';
import { Id, UserData } from '../../../schemas/scalars.ts';
import { historySearch, readPage, rejectionSearch, visitSearch } from '../../history/history.ts';
import { acknowledge, alertSearch, readAlert } from '../../notify/acknowledgements.ts';
import type { Context } from '../../stream/context.ts';
import type { Api } from '../api.ts';
import { groupOf, groupRejections } from '../map/rejection-groups.ts';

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
  rejectionRoutes(api, context);
}

function rejectionRoutes(api: Api, context: Context): void {
  api.get(
    '/v1/rejected',
    listOf(Rejection, RejectionsQuery, 'List refused inputs, by when they were received'),
    ({ access, query }) => {
      const search = rejectionSearch(context, access, query);
      const accepts = (item: Rejection): boolean =>
        search.accepts(item) && (query.group === undefined || groupOf(item) === query.group);
      return readPage({ ...search, accepts }, query);
    },
  );
  const earlier = Type.Union([Type.String(), Type.Null()], {
    description: 'Give it as `before` to group the inputs before these. Null if there are none',
  });
  api.get(
    '/v1/rejected/groups',
    {
      config: { allow: 'readers' },
      schema: {
        tags: ['History'],
        summary: `Count the latest ${GROUPED_REJECTIONS} refused inputs by reason and vehicle`,
        querystring: RejectionGroupsQuery,
        response: { 200: Type.Object({ ...(PageOf(RejectionGroup) as TObject).properties, earlier }) },
      },
    },
    ({ access, query }) => groupRejections(context, access, query),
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
