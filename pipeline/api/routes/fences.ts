import Type from 'typebox';
import { Fence, Tether } from '../../../schemas/fence.ts';
import { DeletedFences, FenceDeletion, FenceFilter } from '../../../schemas/fence-query.ts';
import { PageOf, PageQuery, withNamed } from '../../../schemas/query.ts';
import { Id } from '../../../schemas/scalars.ts';
import { deleteFences } from '../../fences/delete-fences.ts';
import { searchFences } from '../../fences/fence-search.ts';
import { deleteFence, getFence, type SavedFences, saveFences } from '../../fences/fences.ts';
import type { Context } from '../../stream/context.ts';
import { isObject } from '../../text/values.ts';
import type { Api } from '../api.ts';

const tags = ['Fences'];
const params = Type.Object({ id: Id });
const headers = Type.Object({
  'if-match': Type.Optional(
    Type.String({ description: 'Answers 412 unless the fence still has this `ETag`' }),
  ),
  'if-none-match': Type.Optional(Type.String({ description: 'With `*`, answers 412 if the fence exists' })),
});
const warnings = Type.Optional(Type.Array(Type.String()));
const SentFence = Type.Union([
  Type.Object(Type.Partial(Fence).properties),
  Tether,
  Type.Object({ type: Type.Enum(['Feature', 'FeatureCollection']) }, { description: 'GeoJSON' }),
]);
const SavedFence = Type.Object({ ...Fence.properties, warnings });
const FoundFence = Type.Object({ ...Fence.properties, distanceMeters: Type.Optional(Type.Number()) });

export function fenceRoutes(api: Api, context: Context): void {
  api.post(
    '/v1/fences',
    {
      config: { allow: 'writers', body: 'unchecked' },
      schema: {
        tags,
        summary: 'Save a fence, a tether, an array of them or a FeatureCollection',
        description: 'All are saved or none. A position sent after the reply is checked against them.',
        body: Type.Union([SentFence, Type.Array(SentFence)]),
        response: { 201: Type.Union([SavedFence, Type.Object({ items: Type.Array(Fence), warnings })]) },
      },
    },
    async ({ access, body }, reply) => {
      const saved = await saveFences(context, access, body);
      const isMany = Array.isArray(body) || (isObject(body) && 'features' in body);
      if (!isMany) reply.header('etag', saved.etag);
      return reply.code(201).send(withWarnings(isMany ? { items: saved.fences } : saved.fences[0], saved));
    },
  );
  api.get(
    '/v1/fences',
    {
      config: { allow: 'readers' },
      schema: {
        tags,
        summary: 'Find fences by name, place, vehicle, `prop.NAME` and when they are armed',
        querystring: Type.Object({ ...FenceFilter.properties, ...PageQuery.properties }, withNamed('prop')),
        response: { 200: PageOf(FoundFence) },
      },
    },
    ({ access, query }) => searchFences(context, access, query),
  );
  api.post(
    '/v1/fences/delete',
    {
      config: { allow: 'writers' },
      schema: {
        tags,
        summary: 'Delete many fences, by their ids or by the filters of a search',
        querystring: FenceFilter,
        body: FenceDeletion,
        response: { 200: DeletedFences },
      },
    },
    ({ access, query, body }) => deleteFences(context, access, query, body),
  );
  singleFenceRoutes(api, context);
}

function singleFenceRoutes(api: Api, context: Context): void {
  api.get(
    '/v1/fences/:id',
    {
      config: { allow: 'readers' },
      schema: { tags, summary: 'Read a fence, with its `ETag`', params, response: { 200: Fence } },
    },
    async ({ access, params }, reply) => {
      const { fence, etag } = await getFence(context, access, params.id);
      reply.header('etag', etag);
      return fence;
    },
  );
  api.put(
    '/v1/fences/:id',
    {
      config: { allow: 'writers', body: 'unchecked' },
      schema: {
        tags,
        summary: 'Create or replace a fence',
        params,
        headers,
        body: SentFence,
        response: { 200: SavedFence },
      },
    },
    async ({ access, body, params, headers }, reply) => {
      const saved = await saveFences(context, access, body, { id: params.id, preconditions: headers });
      reply.header('etag', saved.etag);
      return withWarnings(saved.fences[0], saved);
    },
  );
  api.delete(
    '/v1/fences/:id',
    {
      config: { allow: 'writers' },
      schema: { tags, summary: 'Delete a fence and close its visits', params, headers },
    },
    async ({ access, params, headers }, reply) => {
      await deleteFence(context, access, { id: params.id, preconditions: headers });
      return reply.code(204).send();
    },
  );
}

function withWarnings<Body extends object>(body: Body, saved: SavedFences): Body & { warnings?: string[] } {
  return saved.warnings.length > 0 ? { ...body, warnings: saved.warnings } : body;
}
