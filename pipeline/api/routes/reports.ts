import Type from 'typebox';
import { TimeOnSiteQuery, TimeOnSiteReport } from '../../../schemas/report.ts';
import { timeOnSite, timeOnSiteCsv } from '../../history/time-on-site.ts';
import type { Context } from '../../stream/context.ts';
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
        response: {
          200: {
            description: 'A row for each group',
            content: {
              'application/json': { schema: TimeOnSiteReport },
              'text/csv': { schema: Type.String() },
            },
          },
        },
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
}
