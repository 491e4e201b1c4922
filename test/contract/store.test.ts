import { describe } from 'vitest';
import { embeddedFixture } from './log-fixture.ts';
import { storeContract } from './store.contract.ts';

describe('the store on SQLite', () => storeContract(embeddedFixture));
