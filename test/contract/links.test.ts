import { embedded } from '../harness.ts';
import { linksContract } from './links.contract.ts';

linksContract(embedded);
