import { embedded } from '../harness.ts';
import { straysContract } from './strays.contract.ts';

straysContract(embedded);
