import { describe } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { fenceImportsContract } from './fence-imports.contract.ts';

describe.skipIf(!hasCluster)('on a cluster', () => fenceImportsContract(clusterEnvironment));
