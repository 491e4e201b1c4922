import { pino } from 'pino';
import { afterAll, describe } from 'vitest';
import { ElasticHistory } from '../../pipeline/runtime/cluster/elastic/elastic-history.ts';
import { removeIndices, suiteSettings } from '../elastic/open-history.ts';
import { hasCluster } from '../servers/cluster-environment.ts';
import { historyPortChanges } from './history-port-changes.contract.ts';
import { historyPortRecords } from './history-port-records.contract.ts';
import { historyPortSearches } from './history-port-searches.contract.ts';

describe.skipIf(!hasCluster)('the history on Elasticsearch', () => {
  const prefixes: string[] = [];
  afterAll(async () => {
    for (const prefix of prefixes) await removeIndices(prefix);
  });

  const newHistory = () => {
    const settings = suiteSettings();
    prefixes.push(settings.prefix);
    return (records?) => new ElasticHistory(settings, pino({ level: 'silent' }), { records });
  };
  const open = async () => newHistory()();

  describe('searches', () => historyPortSearches(open));
  describe('changes', () => historyPortChanges(open));
  describe('records', () => historyPortRecords(newHistory));
});
