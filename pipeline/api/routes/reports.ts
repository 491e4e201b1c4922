import Type, { type TSchema } from 'typebox';
import { PageOf } from '../../../schemas/query.ts';
import { TimeOnSiteQuery, TimeOnSiteReport } from '../../../schemas/report.ts';
import { Driving, DrivingQuery } from '../../../schemas/trip.ts';
import { timeOnSite, timeOnSiteCsv } from '../../history/time-on-site.ts';
import type { Context } from '../../stream/context.ts';
import { drivingCsv, drivingReport } from '../../trips/driving-report.ts';
import type { Api } from '../api.ts';
import { refusePaging, sendCsv } from '../csv-lists.ts';

export function reportRoutes(api: Api, context: Context): void {
  api.get(
    '/v1/reports/time-on-site',
    {
      config: { allow: 'readers' },
      schema: {
        tags: ['History'],
        summary: 'Add up the time spent in fences, by vehicle, fence or day',
        description:
          'Visits are clipped to `from` and `to`, and one that is still open counts up to now. ' +
          'Unless it is grouped by fence, the visits of a vehicle that overlap count as one.',
        querystring: TimeOnSiteQuery,
        response: rowsOrCsv(TimeOnSiteReport),
      },
    },
    async (request, reply) => {
      const { access, query } = request;
      if (query.format !== 'csv') return timeOnSite(context, access, query);
      refusePaging(query);
      const { csv, since } = await timeOnSiteCsv(context, access, query);
      if (since) reply.header('fenceline-since', since);
      return sendCsv(request, reply, csv);
    },
  );
  api.get(
    '/v1/reports/driving',
    {
      config: { allow: 'readers' },
      schema: {
        tags: ['History'],
        summary: 'Add up distance, trips and the time spent driving, stopped and idling, by vehicle and day',
        description:
          'Trips and stops are clipped to `from` and `to`, and one that is still open counts up to now.',
        querystring: DrivingQuery,
        response: rowsOrCsv(PageOf(Driving)),
      },
    },
    async (request, reply) => {
      const { access, query } = request;
      if (query.format !== 'csv') return drivingReport(context, access, query);
      refusePaging(query);
      return sendCsv(request, reply, await drivingCsv(context, access, query));
    },
  );
}

/** A report makes its own CSV. That of a list goes page by page, and each page would add up the whole report again. */
function rowsOrCsv(page: TSchema): Record<200, object> {
  const content = { 'application/json': { schema: page }, 'text/csv': { schema: Type.String() } };
  return { 200: { description: 'A row for each group', content } };
}
