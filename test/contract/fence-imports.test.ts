import { embedded } from '../harness.ts';
import { fenceImportsContract } from './fence-imports.contract.ts';

fenceImportsContract(embedded);
