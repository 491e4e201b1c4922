import { embedded } from '../harness.ts';
import { mainJobContract } from './main-job.contract.ts';

mainJobContract(embedded);
