import type { Context } from '../../stream/context.ts';
import type { Api } from '../api.ts';
import { alertStreamRoutes } from './alert-stream.ts';
import { deliveryRoutes } from './deliveries.ts';
import { deviceRoutes } from './devices.ts';
import { fenceFileRoutes } from './fence-files.ts';
import { fenceRoutes } from './fences.ts';
import { followRoutes } from './follow.ts';
import { historyRoutes } from './history.ts';
import { keyRoutes } from './keys.ts';
import { linkRoutes } from './links.ts';
import { liveSearchRoutes } from './live-search.ts';
import { lookBackRoutes } from './look-back.ts';
import { mapRoutes } from './map.ts';
import { mapHistoryRoutes } from './map-history.ts';
import { orderRoutes } from './orders.ts';
import { positionRoutes } from './positions.ts';
import { reportScheduleRoutes } from './report-schedules.ts';
import { reportRoutes } from './reports.ts';
import { statusRoutes } from './status.ts';
import { tripRoutes } from './trips.ts';
import { vehicleRoutes } from './vehicles.ts';

export const ROUTES: ((api: Api, context: Context) => void | Promise<void>)[] = [
  positionRoutes,
  deviceRoutes,
  fenceRoutes,
  fenceFileRoutes,
  lookBackRoutes,
  alertStreamRoutes,
  deliveryRoutes,
  liveSearchRoutes,
  vehicleRoutes,
  orderRoutes,
  historyRoutes,
  reportRoutes,
  tripRoutes,
  reportScheduleRoutes,
  keyRoutes,
  linkRoutes,
  followRoutes,
  statusRoutes,
  mapHistoryRoutes,
  mapRoutes,
];
