import { embedded } from '../harness.ts';
import { handoverContract } from './handover.contract.ts';

handoverContract(embedded);
