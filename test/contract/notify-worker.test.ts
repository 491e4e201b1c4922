import { describe } from 'vitest';
import { temporaryEmbedded } from './jobs-fixtures.ts';
import { notifyRecipientsContract } from './notify-recipients.contract.ts';
import { notifyWorkerContract } from './notify-worker.contract.ts';

describe('the notify worker, embedded', () => notifyWorkerContract(temporaryEmbedded));
describe('recipients, embedded', () => notifyRecipientsContract(temporaryEmbedded));
