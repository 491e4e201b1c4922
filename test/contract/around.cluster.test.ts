import { describe } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { aroundContract } from './around.contract.ts';

describe.skipIf(!hasCluster)('on a cluster', () => aroundContract(clusterEnvironment));
