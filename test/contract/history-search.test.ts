import { describe } from 'vitest';
import { embedded } from '../harness.ts';
import { historySearchContract } from './history-search.contract.ts';

describe('searching the history, embedded', () => historySearchContract(embedded));
