import { Passes, PassesQuery, UnjudgedFences, UnjudgedQuery } from '../../../schemas/map-history.ts';
import type { Context } from '../../stream/context.ts';
import type { Api } from '../api.ts';
import { findPasses } from '../map/passes.ts';
import { findUnjudgedFences } from '../map/unjudged-fences.ts';

const tags = ['Map'];
const config = { allow: 'readers' } as const;

export function mapHistoryRoutes(api: Api, context: Context): void {
  api.get(
    '/v1/map/passes',
    {
      config,
      schema: {
        tags,
        summary: 'Who was in an area, and when, latest first',
        querystring: PassesQuery,
        response: { 200: Passes },
      },
    },
    ({ access, query }) => findPasses(context, access, query),
  );
  api.get(
    '/v1/map/unjudged-fences',
    {
      config,
      schema: {
        tags,
        summary: 'The fences that a vehicle was in before they were drawn, and that need a look-back',
        querystring: UnjudgedQuery,
        response: { 200: UnjudgedFences },
      },
    },
    ({ access, query }) => findUnjudgedFences(context, access, query),
  );
}
