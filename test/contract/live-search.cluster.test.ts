import { describe } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { liveSearchContract } from './live-search.contract.ts';

describe.skipIf(!hasCluster)('live search on a cluster', () => liveSearchContract(clusterEnvironment));
