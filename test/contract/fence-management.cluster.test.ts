import { describe } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { fenceManagementContract } from './fence-management.contract.ts';

describe.skipIf(!hasCluster)('on a cluster', () => fenceManagementContract(clusterEnvironment));
