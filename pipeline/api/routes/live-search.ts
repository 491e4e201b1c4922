import Type from 'typebox';
import {
  LiveVehicle,
  NearEachQuery,
  NearVehicle,
  SearchPoints,
  VehicleQuery,
} from '../../../schemas/live-vehicle.ts';
import { PageOf } from '../../../schemas/query.ts';
import type { Context } from '../../stream/context.ts';
import { searchVehicles } from '../../vehicles/live-search.ts';
import { searchNearEach } from '../../vehicles/live-search-nearest.ts';
import type { Api } from '../api.ts';

export function liveSearchRoutes(api: Api, context: Context): void {
  api.get(
    '/v1/vehicles',
    {
      config: { allow: 'readers' },
      schema: {
        tags: ['Vehicles'],
        summary: 'Find vehicles by area, tags, `attr.NAME` and age',
        description:
          'By id or, with `near`, nearest first. Vehicles that are registered and have not reported are listed ' +
          'too, unless a filter needs a position. A vehicle that moves between pages keeps its place, except with `near`.',
        querystring: VehicleQuery,
        response: { 200: PageOf(LiveVehicle) },
      },
    },
    ({ access, query }) => searchVehicles(context, access, query),
  );

  api.post(
    '/v1/vehicles/nearest',
    {
      config: { allow: 'readers' },
      schema: {
        tags: ['Vehicles'],
        summary: 'Find the nearest vehicles to each of many points',
        description:
          'Answers with a list for each point, in their order. The filters are those of `GET /v1/vehicles`.',
        querystring: NearEachQuery,
        body: SearchPoints,
        response: { 200: Type.Array(Type.Array(NearVehicle)) },
      },
    },
    ({ access, body, query }) => searchNearEach(context, access, body, query),
  );
}
