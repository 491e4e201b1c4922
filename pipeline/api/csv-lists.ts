import { Readable } from 'node:stream';
import type { FastifyReply, FastifyRequest, RouteOptions } from 'fastify';
import Type, { type TArray, type TObject } from 'typebox';
import type { Page } from '../../schemas/query.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { vehicleNameFor } from '../access/access.ts';
import { CsvTable } from '../search/csv-table.ts';
import type { Context } from '../stream/context.ts';
import type { Api } from './api.ts';

const FORMAT = Type.Optional(
  Type.Enum(['json', 'csv'], { description: '`csv` gives the whole list, with no pages' }),
);

/** Gives `format=csv` to every route that answers with pages, unless it has a `format` of its own. */
export function offerCsv(api: Api, context: Context): void {
  api.addHook('onRoute', (route) => {
    const query = route.schema?.querystring as TObject | undefined;
    const page = (route.schema?.response as { 200?: TObject } | undefined)?.[200];
    if (route.method !== 'GET' || !page?.properties?.next || !query?.properties.cursor) return;
    if (query.properties.format) return;
    const content = { 'application/json': { schema: page }, 'text/csv': { schema: Type.String() } };
    route.schema = {
      ...route.schema,
      querystring: { ...query, properties: { ...query.properties, format: FORMAT } },
      response: { 200: { description: 'A page, or the whole list as CSV', content } },
    };
    const { maximum } = query.properties.limit as { maximum?: number };
    route.handler = withCsv(context, route, (page.properties.items as TArray<TObject>).items, maximum);
  });
}

export function refusePaging(query: { limit?: number; cursor?: string }): void {
  const paging = (['limit', 'cursor'] as const).find((name) => query[name] !== undefined);
  if (paging) throw new Refusal('invalid', `CSV holds every row: leave out ${paging}.`, paging);
}

export function sendCsv(request: FastifyRequest, reply: FastifyReply, csv: string | Readable): FastifyReply {
  const name = request.routeOptions.url?.split('/').at(-1);
  return reply
    .type('text/csv; charset=utf-8')
    .header('content-disposition', `attachment; filename="${name}.csv"`)
    .send(csv);
}

function withCsv(
  context: Context,
  { handler }: RouteOptions,
  item: TObject,
  limit: number | undefined,
): RouteOptions['handler'] {
  return async function (request, reply): Promise<unknown> {
    const { format, ...query } = request.query as { format?: string; limit?: number };
    const read = async (paging: object): Promise<Page<object>> => {
      request.query = { ...query, ...paging };
      return (await handler.call(this, request, reply)) as Page<object>;
    };
    if (format !== 'csv') return read({});
    refusePaging(query);
    await context.syncCatalogue();
    const table = new CsvTable(item, (vehicleId) => vehicleNameFor(context, request.access, vehicleId));
    // A bad query fails here, while the answer can still be an error. A later fault breaks off the download.
    const first = await read({ limit });
    async function* parts(): AsyncGenerator<string> {
      yield table.header + (await table.lines(first.items));
      for (let page = first; page.next !== null; ) {
        if (!request.isStillAllowed()) throw new Error('The key was revoked during a download');
        page = await read({ limit, cursor: page.next });
        yield table.lines(page.items);
      }
    }
    return sendCsv(request, reply, Readable.from(parts(), { highWaterMark: 1 }));
  };
}
