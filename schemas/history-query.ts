import Type, { type Static } from 'typebox';
import { Visit } from './alert.ts';
import { AreaQuery, PageQuery, SubjectQuery, TimeQuery, withNamed } from './query.ts';
import { ALERT_TYPES } from './rules.ts';
import { Id } from './scalars.ts';

export const HistoryQuery = Type.Object({
  ...SubjectQuery.properties,
  ...TimeQuery.properties,
  order: Type.Optional(Type.Enum(['asc', 'desc'], { description: 'By time; oldest first unless `desc`' })),
  explain: Type.Optional(Type.Boolean({ description: 'Adds `plan`, which says how the page was found' })),
  ...PageQuery.properties,
});
export type HistoryQuery = Static<typeof HistoryQuery>;

export const PositionsQuery = Type.Object(
  { ...HistoryQuery.properties, ...AreaQuery.properties },
  withNamed('attr'),
);
export type PositionsQuery = Static<typeof PositionsQuery>;

export const AlertsQuery = Type.Object(
  {
    ...PositionsQuery.properties,
    fenceId: Type.Optional(Id),
    type: Type.Optional(Type.Array(Type.Enum(ALERT_TYPES), { description: 'One or more, with commas' })),
    superseded: Type.Optional(Type.Boolean({ description: 'Also lists the alerts that are superseded' })),
    acknowledged: Type.Optional(
      Type.Boolean({ description: 'Only those that are acknowledged, or only those that are not' }),
    ),
  },
  withNamed('attr'),
);
export type AlertsQuery = Static<typeof AlertsQuery>;

export const VisitsQuery = Type.Object({
  ...PositionsQuery.properties,
  fenceId: Type.Optional(Id),
  type: Type.Optional(Visit.properties.type),
  open: Type.Optional(
    Type.Boolean({ description: 'Only those still under way, or only those that are over' }),
  ),
  minSeconds: Type.Optional(
    Type.Number({ minimum: 0, description: 'Only those that have lasted this long' }),
  ),
});
export type VisitsQuery = Static<typeof VisitsQuery>;
