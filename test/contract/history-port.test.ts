import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe } from 'vitest';
import {
  historyOver,
  openEmbeddedHistory,
} from '../../pipeline/runtime/embedded/history/embedded-history.ts';
import { HistoryFile } from '../../pipeline/runtime/embedded/history/history-file.ts';
import { historyPortChanges } from './history-port-changes.contract.ts';
import { historyPortRecords } from './history-port-records.contract.ts';
import { historyPortSearches } from './history-port-searches.contract.ts';

const folder = mkdtempSync(join(tmpdir(), 'fenceline-history-'));
let files = 0;
afterAll(() => rmSync(folder, { recursive: true }));

const open = () => openEmbeddedHistory(join(folder, `${files++}.sqlite`));

describe('searches', () => historyPortSearches(open, 100));
describe('changes', () => historyPortChanges(open));
// The history's thread knows only the product's records, so these tests call the file directly.
describe('records', () =>
  historyPortRecords(() => {
    const path = join(folder, `${files++}.sqlite`);
    return (records) => {
      const file = new HistoryFile(path, records);
      return historyOver({ call: async (method, ...given) => file[method](...given), close: async () => {} });
    };
  }));
