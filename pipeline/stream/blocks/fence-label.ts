export { type FenceLabel, readFenceLabel, writeFenceLabel } from '../../../schemas/records/fence-label.ts';
