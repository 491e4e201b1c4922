import { describe } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { listsContract } from './lists.contract.ts';

describe.skipIf(!hasCluster)('lists, on a cluster', () => listsContract(clusterEnvironment));
