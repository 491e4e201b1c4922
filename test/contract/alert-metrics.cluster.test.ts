import { describe } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { alertMetricsContract } from './alert-metrics.contract.ts';

describe.skipIf(!hasCluster)('on a cluster', () => alertMetricsContract(clusterEnvironment));
