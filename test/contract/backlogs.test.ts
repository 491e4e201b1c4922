import { embedded } from '../harness.ts';
import { backlogsContract } from './backlogs.contract.ts';

backlogsContract(embedded);
