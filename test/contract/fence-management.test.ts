import { embedded } from '../harness.ts';
import { fenceManagementContract } from './fence-management.contract.ts';

fenceManagementContract(embedded);
