import { describe } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { mapListsContract } from './map-lists.contract.ts';

describe.skipIf(!hasCluster)('the lists of the map, on a cluster', () =>
  mapListsContract(clusterEnvironment),
);
