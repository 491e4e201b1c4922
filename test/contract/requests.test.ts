import { embedded } from '../harness.ts';
import { requestsContract } from './requests.contract.ts';

requestsContract(embedded);
