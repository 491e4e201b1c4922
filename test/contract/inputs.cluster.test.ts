import { describe } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { inputsContract } from './inputs.contract.ts';

describe.skipIf(!hasCluster)('on a cluster', () => inputsContract(clusterEnvironment));
