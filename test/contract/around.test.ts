import { embedded } from '../harness.ts';
import { aroundContract } from './around.contract.ts';

aroundContract(embedded);
