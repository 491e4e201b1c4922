import { describe } from 'vitest';
import { embedded } from '../harness.ts';
import { liveSearchContract } from './live-search.contract.ts';

describe('live search, embedded', () => liveSearchContract(embedded));
