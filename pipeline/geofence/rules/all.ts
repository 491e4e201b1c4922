import { crossing } from './crossing.ts';
import { dwell } from './dwell.ts';
import { idle } from './idle.ts';
import { movement } from './movement.ts';
import type { Rule } from './rule.ts';
import { silence } from './silence.ts';
import { speeding } from './speeding.ts';

/** Every rule, in the order in which they raise their alerts for one position or one deadline. */
export const RULES: readonly Rule[] = [crossing, dwell, silence, speeding, movement, idle];
