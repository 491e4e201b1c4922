import Type from 'typebox';
import { PageOf, PageQuery } from '../../../schemas/query.ts';
import { ReportSchedule, ReportScheduleRequest } from '../../../schemas/report-schedule.ts';
import { Id } from '../../../schemas/scalars.ts';
import { deleteSchedule, findSchedule, listSchedules, saveSchedule } from '../../reports/schedules.ts';
import type { Context } from '../../stream/context.ts';
import type { Api } from '../api.ts';

const tags = ['Reports by e-mail'];
const params = Type.Object({ id: Id });
const config = { allow: 'writers' } as const;

export function reportScheduleRoutes(api: Api, context: Context): void {
  const saved = Type.Object({
    ...ReportSchedule.properties,
    warnings: Type.Optional(Type.Array(Type.String())),
  });
  api.put(
    '/v1/report-schedules/:id',
    {
      config,
      schema: {
        tags,
        summary: 'Have a report mailed each day or week',
        params,
        body: ReportScheduleRequest,
        response: { 200: saved },
      },
    },
    ({ access, params, body }) => saveSchedule(context, access, params.id, body),
  );
  api.get(
    '/v1/report-schedules',
    {
      config: { allow: 'readers' },
      schema: {
        tags,
        summary: 'List the reports that are mailed',
        querystring: PageQuery,
        response: { 200: PageOf(ReportSchedule) },
      },
    },
    ({ access, query }) => listSchedules(context, access, query),
  );
  api.get(
    '/v1/report-schedules/:id',
    {
      config: { allow: 'readers' },
      schema: {
        tags,
        summary: 'Read a schedule, and how its last mail went',
        params,
        response: { 200: ReportSchedule },
      },
    },
    ({ access, params }) => findSchedule(context, access, params.id),
  );
  api.delete(
    '/v1/report-schedules/:id',
    { config, schema: { tags, summary: 'Stop mailing a report', params, response: { 204: Type.Null() } } },
    async ({ access, params }, reply) => {
      await deleteSchedule(context, access, params.id);
      return reply.code(204).send(null);
    },
  );
}
