import Type, { type Static } from 'typebox';

const Count = Type.Union([Type.Integer(), Type.Null()], {
  description: 'Null while its server cannot be reached',
});

export const Status = Type.Object({
  runtime: Type.Enum(['embedded', 'cluster']),
  positions: Count,
  alerts: Count,
  rejected: Count,
  late: Count,
  vehicles: Count,
  fences: Type.Integer(),
  lag: Type.Union([Type.Integer(), Type.Null()], {
    description: '0 only when all that was accepted before the request is through every stage and searchable',
  }),
  stages: Type.Optional(Type.Record(Type.String(), Count, { description: 'The lag of each stage' })),
  crowdedFences: Type.Optional(
    Type.Array(
      Type.Object({
        fenceId: Type.String(),
        owner: Type.Optional(Type.String()),
        maxPairs: Type.Integer(),
        at: Type.String(),
      }),
      {
        description:
          'The `around` fences that passed pairs over in the last day, because a vehicle had maxPairs',
      },
    ),
  ),
  problems: Type.Array(Type.Object({ name: Type.String(), problem: Type.String() })),
});
export type Status = Static<typeof Status>;
