import { embedded } from '../harness.ts';
import { pressureContract } from './pressure.contract.ts';

pressureContract(embedded);
