import { describe } from 'vitest';
import { embedded } from './harness.ts';
import { limitsContract } from './limits.contract.ts';
import { fuzzContract } from './limits-fuzz.contract.ts';
import { polygonContract } from './limits-polygon.contract.ts';

describe('limits', () => limitsContract(embedded));
describe('odd input', () => fuzzContract(embedded));
describe('large input', () => polygonContract(embedded));
