import { embedded } from '../harness.ts';
import { noisyDayContract } from './noisy-day.contract.ts';

noisyDayContract(embedded);
