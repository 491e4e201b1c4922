import { describe } from 'vitest';
import { brokerFaults } from './brokers.contract.ts';
import { erasureFaults } from './erasure.contract.ts';
import { IS_LONG_FORM } from './kills.ts';
import { overloadContract } from './overload.contract.ts';
import { canStartCluster, useOwnCluster } from './own-cluster.ts';
import { pressureContract } from './pressure.contract.ts';
import { redisFaults } from './redis.contract.ts';
import { serverFaults } from './servers.contract.ts';
import { workerFaults } from './workers.contract.ts';

describe.skipIf(!canStartCluster)('on a cluster', () => {
  const cluster = useOwnCluster();
  workerFaults(cluster);
  erasureFaults(cluster);
  serverFaults(cluster);
  brokerFaults(cluster);
  redisFaults(cluster);
  if (!IS_LONG_FORM) return;
  pressureContract(cluster.deploy);
  // Fewer than embedded, since Elasticsearch has to index them all.
  overloadContract(cluster.deploy, 400);
});
