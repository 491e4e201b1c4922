import { describe } from 'vitest';
import { TestCluster } from '../cluster/test-cluster.ts';
import { hasCluster } from '../servers/cluster-environment.ts';
import { logContract } from './log.contract.ts';

describe.skipIf(!hasCluster)('the log on Kafka', () => logContract(async () => new TestCluster()));
