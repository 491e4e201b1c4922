import Type, { type Static } from 'typebox';

/** RFC 9457. */
export const Problem = Type.Object({
  type: Type.String(),
  title: Type.String(),
  status: Type.Integer(),
  detail: Type.String({ description: 'The cause and the mend' }),
  field: Type.Optional(Type.String()),
});
export type Problem = Static<typeof Problem>;
