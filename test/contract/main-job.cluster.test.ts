import { describe } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { mainJobContract } from './main-job.contract.ts';

describe.skipIf(!hasCluster)('on a cluster', () => mainJobContract(clusterEnvironment));
