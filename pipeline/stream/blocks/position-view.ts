import { POSITIONS } from '../../../schemas/records/position.ts';
import { viewOf } from './view.ts';

export const showPosition = viewOf(POSITIONS);
export const positionId = POSITIONS.id;
