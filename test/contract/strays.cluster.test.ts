import { describe } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { straysContract } from './strays.contract.ts';

describe.skipIf(!hasCluster)('on a cluster', () => straysContract(clusterEnvironment));
