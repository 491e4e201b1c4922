import { describe } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { linksContract } from './links.contract.ts';

describe.skipIf(!hasCluster)('on a cluster', () => linksContract(clusterEnvironment));
