import { describe } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { backlogsContract } from './backlogs.contract.ts';

describe.skipIf(!hasCluster)('on a cluster', () => backlogsContract(clusterEnvironment));
