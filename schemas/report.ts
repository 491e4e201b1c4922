import Type, { type Static, type TObject } from 'typebox';
import { VisitsQuery } from './history-query.ts';
import { LIMITS } from './limits.ts';
import { AreaQuery, PageOf, PageQuery, SubjectQuery, TimeQuery } from './query.ts';
import { Id, Timestamp } from './scalars.ts';

export const GROUPINGS = ['vehicle', 'fence', 'day'] as const;
export type Grouping = (typeof GROUPINGS)[number];

export const TimeOnSiteQuery = Type.Object({
  groupBy: Type.Optional(
    Type.Array(Type.Enum(GROUPINGS), { description: 'One or more, with commas; by default `vehicle,fence`' }),
  ),
  ...TimeQuery.properties,
  timeZone: Type.Optional(
    Type.String({
      description: "Where days begin, and the zone of times that name none; by default the server's setting",
    }),
  ),
  ...SubjectQuery.properties,
  fenceId: Type.Optional(Id),
  minSeconds: VisitsQuery.properties.minSeconds,
  type: Type.Optional(Type.Enum(['visit', 'breach'], { description: 'What to add up; by default `visit`' })),
  ...AreaQuery.properties,
  format: Type.Optional(Type.Enum(['json', 'csv'])),
  limit: Type.Optional(
    Type.Integer({
      minimum: 1,
      maximum: LIMITS.pageSize,
      description: 'Without it, the whole report comes at once',
    }),
  ),
  cursor: PageQuery.properties.cursor,
});
export type TimeOnSiteQuery = Static<typeof TimeOnSiteQuery>;

export const TimeOnSite = Type.Object({
  vehicleId: Type.Optional(Id),
  vehicleName: Type.Optional(
    Type.String({ description: 'Its present name, if the key may see the vehicle' }),
  ),
  fenceId: Type.Optional(Id),
  fenceName: Type.Optional(Type.String()),
  fenceOwner: Type.Optional(Id),
  day: Type.Optional(Type.String({ examples: ['2027-01-01'] })),
  visits: Type.Integer({ description: 'How many visits have a part in this row' }),
  durationSeconds: Type.Number({ description: 'The sum of those parts, without their gaps' }),
  unknownSeconds: Type.Optional(Type.Number({ description: 'The length of those gaps' })),
});
export type TimeOnSite = Static<typeof TimeOnSite>;

export const TimeOnSiteReport = Type.Object({
  ...(PageOf(TimeOnSite) as TObject).properties,
  since: Type.Optional({
    ...Timestamp,
    description: 'Given if the range starts before one of its fences was judged: when that began',
  }),
});
