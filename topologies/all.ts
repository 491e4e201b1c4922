import type { Topology } from '../pipeline/stream/topology.ts';
import { archive, archiveAlerts, archiveRejected, mirrorFences, mirrorOrders } from './archive.ts';
import { around } from './around.ts';
import { dispatch, orderIntake } from './dispatch.ts';
import { announce, geofence, repair } from './geofence.ts';
import { fenceIntake, ingest } from './ingest.ts';
import { notify } from './notify.ts';

/** Each stands after all that feed it. Lag is measured in this order, and is right only so. */
export const TOPOLOGIES: readonly Topology[] = [
  fenceIntake,
  ingest,
  geofence,
  around,
  archive,
  repair,
  archiveAlerts,
  announce,
  notify,
  orderIntake,
  dispatch,
  mirrorFences,
  mirrorOrders,
  archiveRejected,
];
