import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { openEmbeddedHistory } from '../../pipeline/runtime/embedded/history/embedded-history.ts';
import { historyPortContract } from './history-port.contract.ts';

const folder = mkdtempSync(join(tmpdir(), 'fenceline-history-'));
let files = 0;
afterAll(() => rmSync(folder, { recursive: true }));

historyPortContract(() => openEmbeddedHistory(join(folder, `${files++}.sqlite`)), 100);
