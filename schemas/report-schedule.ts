import Type, { type Static } from 'typebox';
import { TimeOnSiteQuery } from './report.ts';
import { Id, Name, Timestamp } from './scalars.ts';

export const MAX_SCHEDULES_PER_OWNER = 100;
const MAX_RECIPIENTS = 20;

const { groupBy, vehicleId, tag, fenceId, minSeconds } = TimeOnSiteQuery.properties;

export const ReportScheduleRequest = Type.Object(
  {
    report: Type.Enum(['driving', 'time-on-site']),
    every: Type.Enum(['day', 'week'], {
      description: 'Each mail covers the whole day, or the seven days, before it',
    }),
    email: Type.Array(Type.String({ maxLength: 254 }), { minItems: 1, maxItems: MAX_RECIPIENTS }),
    name: Type.Optional(Name),
    at: Type.Optional(
      Type.String({ description: 'The time of day at which it is sent; by default `07:00`' }),
    ),
    weekday: Type.Optional(
      Type.Enum(['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'], {
        description: 'For a weekly report; by default `monday`',
      }),
    ),
    timeZone: Type.Optional(Type.String({ description: "By default the server's setting" })),
    query: Type.Optional(
      Type.Object(
        { groupBy, vehicleId, tag, fenceId, minSeconds },
        { additionalProperties: false, description: "As in the report's own route" },
      ),
    ),
  },
  { additionalProperties: false },
);
export type ReportScheduleRequest = Static<typeof ReportScheduleRequest>;

export const ReportSchedule = Type.Object({
  id: Id,
  owner: Type.Optional(
    Type.String({ description: "Absent for an admin's, which covers every owner's vehicles" }),
  ),
  ...ReportScheduleRequest.properties,
  nextAt: Timestamp,
  lastSentAt: Type.Optional(Timestamp),
  problem: Type.Optional(Type.String({ description: 'Why the latest mail has not reached everyone' })),
});
export type ReportSchedule = Static<typeof ReportSchedule>;
