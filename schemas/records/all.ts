import { ALERTS } from './alert.ts';
import { STOPS, TRIPS } from './leg.ts';
import { POSITIONS } from './position.ts';
import type { RecordType } from './record.ts';
import { REJECTIONS } from './rejection.ts';
import { VISITS } from './visit.ts';

/** Every record that the history keeps. */
export const RECORDS: readonly RecordType[] = [POSITIONS, ALERTS, VISITS, TRIPS, STOPS, REJECTIONS];
