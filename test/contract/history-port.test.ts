import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe } from 'vitest';
import { openEmbeddedHistory } from '../../pipeline/runtime/embedded/history/embedded-history.ts';
import { historyPortChanges } from './history-port-changes.contract.ts';
import { historyPortSearches } from './history-port-searches.contract.ts';

const folder = mkdtempSync(join(tmpdir(), 'fenceline-history-'));
let files = 0;
afterAll(() => rmSync(folder, { recursive: true }));

const open = () => openEmbeddedHistory(join(folder, `${files++}.sqlite`));

describe('searches', () => historyPortSearches(open, 100));
describe('changes', () => historyPortChanges(open));
