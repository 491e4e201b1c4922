import { describe } from 'vitest';
import { hasChromium } from '../servers/chromium.ts';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { mapContract } from './map.contract.ts';

describe.skipIf(!hasCluster || !hasChromium)('the map on a cluster', { timeout: 120_000 }, () =>
  mapContract(clusterEnvironment),
);
