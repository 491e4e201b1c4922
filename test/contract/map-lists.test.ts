import { describe } from 'vitest';
import { embedded } from '../harness.ts';
import { mapListsContract } from './map-lists.contract.ts';

describe('the lists of the map, embedded', () => mapListsContract(embedded));
