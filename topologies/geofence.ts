import { GeofenceMachine } from '../pipeline/geofence/geofence-machine.ts';
import { startUpkeep } from '../pipeline/geofence/upkeep.ts';
import type { Stop } from '../pipeline/ports/log.ts';
import type { Context } from '../pipeline/stream/context.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import type { Machine, StatefulTopology } from '../pipeline/stream/topology.ts';

/** Keeps each vehicle's row, and checks each position against its fences. It passes on the alerts and the positions. */
export const geofence: StatefulTopology = {
  ...STAGES.geofence,
  open: (context: Context, partition: number): Machine => new GeofenceMachine(context, partition),
  alongside: async (context: Context): Promise<Stop> => startUpkeep(context),
};
