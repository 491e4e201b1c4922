import { describe } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { notifyContract } from './notify.contract.ts';
import { notifyOutageContract } from './notify-outage.contract.ts';

describe.skipIf(!hasCluster)('notifications, on a cluster', () => notifyContract(clusterEnvironment));
describe.skipIf(!hasCluster)('an outage, on a cluster', () => notifyOutageContract(clusterEnvironment));
