import { embedded } from '../harness.ts';
import { alertDetailsContract } from './alert-details.contract.ts';

alertDetailsContract(embedded);
