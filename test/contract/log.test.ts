import { describe } from 'vitest';
import { logContract } from './log.contract.ts';
import { embeddedFixture } from './log-fixture.ts';

describe('the log on SQLite', () => logContract(embeddedFixture));
