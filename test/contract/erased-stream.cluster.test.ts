import { describe } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { erasedStreamContract } from './erased-stream.contract.ts';

describe.skipIf(!hasCluster)('on a cluster', () => erasedStreamContract(clusterEnvironment));
