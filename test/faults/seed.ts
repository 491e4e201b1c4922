import { crc32 } from 'node:zlib';
import { Random } from '../../pipeline/simulator/random.ts';

/** It fixes what is sent, which process dies and after what pause. The system's scheduling is not seeded. */
export const SEED = Number(process.env.FAULT_SEED ?? 1);

/** Each purpose has its own sequence, so drawing from one never shifts another. */
export const seeded = (purpose: string) => new Random(SEED, crc32(purpose));
