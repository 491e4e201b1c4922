import { describe } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { historySearchContract } from './history-search.contract.ts';

describe.skipIf(!hasCluster)('searching the history, on a cluster', () =>
  historySearchContract(clusterEnvironment),
);
