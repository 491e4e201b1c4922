import Type from 'typebox';

const Seconds = Type.Number({ exclusiveMinimum: 0 });

/** The fields of a fence that each turn on a rule. pipeline/geofence/rules/ has the rules themselves. */
export const RULE_SETTINGS = {
  dwellSeconds: Type.Optional(Seconds),
  speedLimitKmh: Type.Optional(Type.Number({ minimum: 0 })),
  silentSeconds: Type.Optional(Seconds),
  crossings: Type.Optional(Type.Boolean()),
  movement: Type.Optional(Type.Boolean()),
  idleSeconds: Type.Optional(Seconds),
  alarms: Type.Optional(Type.Boolean()),
};
export type RuleSetting = keyof typeof RULE_SETTINGS;

// Stored blocks hold places in this list: add to its end only.
export const ALERT_TYPES = [
  'enter',
  'exit',
  'breach',
  'clear',
  'dwell',
  'speeding',
  'silent',
  'cross',
  'moving',
  'idle',
  'alarm',
] as const;
export type AlertType = (typeof ALERT_TYPES)[number];
