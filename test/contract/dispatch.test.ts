import { describe } from 'vitest';
import { embedded } from '../harness.ts';
import { dispatchContract } from './dispatch.contract.ts';

describe('dispatch, embedded', () => dispatchContract(embedded));
