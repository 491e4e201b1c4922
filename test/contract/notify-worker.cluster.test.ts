import { describe } from 'vitest';
import { TestCluster } from '../cluster/test-cluster.ts';
import { hasCluster } from '../servers/cluster-environment.ts';
import { notifyRecipientsContract } from './notify-recipients.contract.ts';
import { notifyWorkerContract } from './notify-worker.contract.ts';

describe.skipIf(!hasCluster)('the notify worker, on a cluster', () => {
  const open = async () => {
    const cluster = new TestCluster({ partitions: 1 });
    const { store, jobs } = await cluster.open();
    return { store, jobs, close: () => cluster.remove() };
  };
  notifyWorkerContract(open);
  notifyRecipientsContract(open);
});
