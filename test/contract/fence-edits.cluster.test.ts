import { describe } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { fenceEditsContract } from './fence-edits.contract.ts';

describe.skipIf(!hasCluster)('on a cluster', () => fenceEditsContract(clusterEnvironment));
