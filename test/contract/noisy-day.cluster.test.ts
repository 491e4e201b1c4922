import { describe } from 'vitest';
import { embedded } from '../harness.ts';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { noisyDayContract } from './noisy-day.contract.ts';

describe.skipIf(!hasCluster)('on a cluster', () => noisyDayContract(clusterEnvironment, embedded));
