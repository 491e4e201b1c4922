import { embedded } from '../harness.ts';
import { tripsContract } from './trips.contract.ts';

tripsContract(embedded);
