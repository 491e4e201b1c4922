import { describe } from 'vitest';
import { embedded } from '../harness.ts';
import { listsContract } from './lists.contract.ts';

describe('lists, embedded', () => listsContract(embedded));
