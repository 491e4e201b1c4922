import type { Topology } from '../pipeline/stream/topology.ts';
import { announce } from './announce.ts';
import { archive, archiveAlerts, archiveRejected } from './archive.ts';
import { dispatch } from './dispatch.ts';
import { fenceIntake } from './fence-intake.ts';
import { geofence } from './geofence.ts';
import { ingest } from './ingest.ts';
import { mirrorFences, mirrorOrders } from './mirror.ts';
import { notify } from './notify.ts';
import { orderIntake } from './order-intake.ts';
import { repair } from './repair.ts';

/** Each stands after all that feed it. Lag is measured in this order, and is right only so. */
export const TOPOLOGIES: readonly Topology[] = [
  fenceIntake,
  ingest,
  geofence,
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
