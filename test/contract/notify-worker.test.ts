import { describe } from 'vitest';
import { temporaryEmbedded } from './jobs-fixtures.ts';
import { notifyWorkerContract } from './notify-worker.contract.ts';

describe('the notify worker, embedded', () => notifyWorkerContract(temporaryEmbedded));
