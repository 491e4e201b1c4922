import { describe } from 'vitest';
import { TestCluster } from '../cluster/test-cluster.ts';
import { hasCluster } from '../servers/cluster-environment.ts';
import { storeContract } from './store.contract.ts';

describe.skipIf(!hasCluster)('the store on Redis', () => storeContract(async () => new TestCluster()));
