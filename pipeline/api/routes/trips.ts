import { Stop, Trip, TripsQuery } from '../../../schemas/trip.ts';
import { readPage } from '../../history/history.ts';
import type { Context } from '../../stream/context.ts';
import { stopSearch, tripSearch } from '../../trips/search.ts';
import type { Api } from '../api.ts';
import { listOf } from './history.ts';

export function tripRoutes(api: Api, context: Context): void {
  api.get(
    '/v1/trips',
    listOf(
      Trip,
      TripsQuery,
      'Find trips by where they began, the time they overlap, vehicle, and a fence at either end',
    ),
    ({ access, query }) => readPage(tripSearch(context, access, query), query),
  );
  api.get(
    '/v1/stops',
    listOf(Stop, TripsQuery, 'Find stops by area, the time they overlap, vehicle and fence'),
    ({ access, query }) => readPage(stopSearch(context, access, query), query),
  );
}
