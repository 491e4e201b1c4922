import { describe } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { dispatchContract } from './dispatch.contract.ts';

describe.skipIf(!hasCluster)('dispatch on a cluster', () => dispatchContract(clusterEnvironment));
