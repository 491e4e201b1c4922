import { describe } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { tripsContract } from './trips.contract.ts';

describe.skipIf(!hasCluster)('on a cluster', () => tripsContract(clusterEnvironment));
