import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import serveStatic from '@fastify/static';
import Type, { type TObject } from 'typebox';
import { FenceFilter } from '../../../schemas/fence-query.ts';
import {
  FenceRow,
  MapFences,
  MapStart,
  MapVehicles,
  NamesRequest,
  VehicleNames,
  VehicleRow,
  VehicleRowsQuery,
  ViewQuery,
} from '../../../schemas/map.ts';
import { PageOf, PageQuery } from '../../../schemas/query.ts';
import { STREETS_ORIGIN } from '../../../schemas/streets.ts';
import { vehicleNameFor } from '../../access/access.ts';
import { readBox } from '../../search/area.ts';
import type { Context } from '../../stream/context.ts';
import type { Api } from '../api.ts';
import { Breaching } from '../map/breaching.ts';
import { listFenceRows } from '../map/fence-list.ts';
import { fencesInView } from '../map/fences.ts';
import { describeMap } from '../map/start.ts';
import { listVehicleRows } from '../map/vehicle-list.ts';
import { vehiclesInView } from '../map/vehicles.ts';

const tags = ['Map'];
const config = { allow: 'readers' } as const;

export async function mapRoutes(api: Api, context: Context): Promise<void> {
  const breaching = new Breaching(context.runtime.history);
  api.get(
    '/v1/map',
    {
      config,
      schema: { tags, summary: "A key's role, and where its map opens", response: { 200: MapStart } },
    },
    ({ access }) => describeMap(context, access),
  );
  api.get(
    '/v1/map/vehicles',
    {
      config,
      schema: {
        tags,
        summary: 'The vehicles in view',
        querystring: ViewQuery,
        response: { 200: MapVehicles },
      },
    },
    ({ access, query }) => vehiclesInView(context, access, readBox(query.bbox), breaching),
  );
  api.get(
    '/v1/map/fences',
    {
      config,
      schema: {
        tags,
        summary: 'The largest fences in view, simplified for drawing',
        querystring: Type.Object({ ...ViewQuery.properties, stamp: Type.Optional(Type.String()) }),
        response: { 200: MapFences },
      },
    },
    ({ access, query }) => fencesInView(context, access, readBox(query.bbox), query.stamp),
  );
  listRoutes(api, context, breaching);
  await api.register(async (scope: Api) => servePage(scope, context.settings.mapStyleUrl));
}

function listRoutes(api: Api, context: Context, breaching: Breaching): void {
  api.get(
    '/v1/map/vehicle-list',
    {
      config,
      schema: {
        tags,
        summary: 'Vehicles by name, after those in breach',
        querystring: VehicleRowsQuery,
        response: { 200: PageOf(VehicleRow) },
      },
    },
    ({ access, query }) => listVehicleRows(context, access, query, breaching),
  );
  api.get(
    '/v1/map/fence-list',
    {
      config,
      schema: {
        tags,
        summary: 'Fences by name, without their shapes',
        querystring: Type.Object({ ...FenceFilter.properties, ...PageQuery.properties }),
        response: {
          200: Type.Object({ ...(PageOf(FenceRow) as TObject).properties, total: Type.Integer() }),
        },
      },
    },
    ({ access, query }) => listFenceRows(context, access, query),
  );
  api.post(
    '/v1/map/names',
    {
      config,
      schema: { tags, summary: "Some vehicles' names", body: NamesRequest, response: { 200: VehicleNames } },
    },
    ({ access, body }) => ({
      names: body.vehicleIds.flatMap((id): [string, string][] => {
        const name = vehicleNameFor(context, access, id);
        return name ? [[id, name]] : [];
      }),
    }),
  );
}

/** The page holds no data, so it needs no key. */
async function servePage(api: Api, styleUrl: string | undefined): Promise<void> {
  const folder = join(dirname(createRequire(import.meta.url).resolve('#root/package.json')), 'dist', 'web');
  const headers = {
    'content-security-policy': securityPolicy(styleUrl),
    'x-content-type-options': 'nosniff',
    'referrer-policy': 'strict-origin',
  };
  api.addHook('onRequest', async (_request, reply) => void reply.headers(headers));
  // An asset's name holds the hash of its content.
  await api.register(serveStatic, {
    root: join(folder, 'assets'),
    prefix: '/assets/',
    index: false,
    immutable: true,
    maxAge: '365d',
  });
  api.get('/', { schema: { hide: true } }, (_request, reply) =>
    reply.header('cache-control', 'no-cache').sendFile('index.html', folder, { cacheControl: false }),
  );
  api.get('/follow', { schema: { hide: true } }, (_request, reply) =>
    reply
      .headers({ 'cache-control': 'no-store', 'referrer-policy': 'no-referrer', 'x-robots-tag': 'noindex' })
      .sendFile('follow.html', folder, { cacheControl: false }),
  );
}

/** A style may name any host for its tiles, glyphs and sprites, so setting one opens fetches. Never scripts. */
function securityPolicy(styleUrl: string | undefined): string {
  const tileSchemes = styleUrl ? [...new Set(['https:', new URL(styleUrl).protocol])] : [];
  return [
    "default-src 'none'",
    "script-src 'self'",
    "worker-src 'self'",
    "style-src 'self'",
    "font-src 'self'",
    ["img-src 'self' data: blob:", STREETS_ORIGIN, ...tileSchemes].join(' '),
    ["connect-src 'self'", STREETS_ORIGIN, ...tileSchemes].join(' '),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; ');
}
