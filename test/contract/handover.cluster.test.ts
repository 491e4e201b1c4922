import { describe } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { handoverContract } from './handover.contract.ts';

describe.skipIf(!hasCluster)('on a cluster', () => handoverContract(clusterEnvironment));
