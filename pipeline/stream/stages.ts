import type { Role } from '../../schemas/settings.ts';
import type { Topic } from '../../schemas/topics.ts';

/** A step of the pipeline. A worker carries it out, and a barrier waits for it. */
export interface Stage<Source extends Topic = Topic> {
  /** Also the name of its consumer group and of its saved state. */
  readonly name: string;
  readonly role: Role;
  readonly source: Source;
  /** Set when it only serves Kafka's users or Kibana's, and has nothing to do in one process. */
  readonly clusterOnly?: boolean;
}

export const STAGES = {
  fenceIntake: { name: 'fence-intake', role: 'ingest', source: 'fences', clusterOnly: true },
  ingest: { name: 'ingest', role: 'ingest', source: 'telemetry', clusterOnly: true },
  geofence: { name: 'geofence', role: 'geofence', source: 'positions' },
  around: { name: 'around', role: 'locate', source: 'nearby' },
  archive: { name: 'archive', role: 'archive', source: 'tracks' },
  repair: { name: 'repair', role: 'repair', source: 'tracks' },
  archiveAlerts: { name: 'archive-alerts', role: 'archive', source: 'events' },
  announce: { name: 'announce', role: 'geofence', source: 'events', clusterOnly: true },
  notify: { name: 'notify', role: 'notify', source: 'events' },
  orderIntake: { name: 'order-intake', role: 'dispatch', source: 'orders', clusterOnly: true },
  dispatch: { name: 'dispatch', role: 'dispatch', source: 'commands' },
  mirrorFences: { name: 'mirror-fences', role: 'archive', source: 'catalogue', clusterOnly: true },
  mirrorOrders: { name: 'mirror-orders', role: 'archive', source: 'assignments', clusterOnly: true },
  archiveRejected: { name: 'archive-rejected', role: 'archive', source: 'rejected' },
} as const satisfies Record<string, Stage>;
