import { describe } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { requestsContract } from './requests.contract.ts';

describe.skipIf(!hasCluster)('on a cluster', () => requestsContract(clusterEnvironment));
