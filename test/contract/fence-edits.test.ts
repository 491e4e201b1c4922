import { embedded } from '../harness.ts';
import { fenceEditsContract } from './fence-edits.contract.ts';

fenceEditsContract(embedded);
