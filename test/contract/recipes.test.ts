import { embedded } from '../harness.ts';
import { recipesContract } from './recipes.contract.ts';

recipesContract(embedded);
