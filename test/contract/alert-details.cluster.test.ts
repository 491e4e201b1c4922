import { describe } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { alertDetailsContract } from './alert-details.contract.ts';

describe.skipIf(!hasCluster)('on a cluster', () => alertDetailsContract(clusterEnvironment));
