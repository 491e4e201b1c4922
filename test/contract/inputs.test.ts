import { embedded } from '../harness.ts';
import { inputsContract } from './inputs.contract.ts';

inputsContract(embedded);
