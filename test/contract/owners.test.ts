import { embedded } from '../harness.ts';
import { ownersContract } from './owners.contract.ts';

ownersContract(embedded);
