import { describe } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { ownersContract } from './owners.contract.ts';

describe.skipIf(!hasCluster)('on a cluster', () => ownersContract(clusterEnvironment));
