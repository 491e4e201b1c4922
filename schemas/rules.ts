const Seconds = { type: 'number', exclusiveMinimum: 0 } as const;
const Switch = { type: 'boolean' } as const;

/**
 * The fields of a fence that each turn on a rule. pipeline/geofence/rules/ has the rules themselves. These are plain JSON
 * Schema, because the storage threads load this file, and TypeBox would cost each of them 20 MB.
 */
export const RULE_SETTINGS = {
  dwellSeconds: Seconds,
  speedLimitKmh: { type: 'number', minimum: 0 },
  silentSeconds: Seconds,
  crossings: Switch,
  movement: Switch,
  idleSeconds: Seconds,
  alarms: Switch,
} as const;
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

// Stored blocks hold places in this list: add to its end only.
export const CLOSE_REASONS = [
  'deleted',
  'reshaped',
  'disarmed',
  'reassigned',
  'retired',
  'unmatched',
] as const;

export type CloseReason = (typeof CLOSE_REASONS)[number];
