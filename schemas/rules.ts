import Type from 'typebox';

const Seconds = Type.Number({ exclusiveMinimum: 0 });

/** The fields of a fence that each turn on a rule. pipeline/geofence/rules/ has the rules themselves. */
export const RULE_SETTINGS = {
  dwellSeconds: Type.Optional(Seconds),
  speedLimitKmh: Type.Optional(Type.Number({ minimum: 0 })),
  silentSeconds: Type.Optional(Seconds),
  crossings: Type.Optional(Type.Boolean()),
};
export type RuleSetting = keyof typeof RULE_SETTINGS;
