import { describe } from 'vitest';
import { hasChromium } from '../servers/chromium.ts';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { useBrowser } from './browser.ts';
import { tetherContract } from './tether.contract.ts';

describe.skipIf(!hasCluster || !hasChromium)('the map on a cluster', () =>
  tetherContract(clusterEnvironment, useBrowser()),
);
