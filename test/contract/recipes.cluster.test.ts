import { describe } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { recipesContract } from './recipes.contract.ts';

describe.skipIf(!hasCluster)('on a cluster', () => recipesContract(clusterEnvironment));
