import Type from 'typebox';
import { FenceFileQuery, FenceFileReceipt } from '../../../schemas/map.ts';
import type { Context } from '../../stream/context.ts';
import type { Api } from '../api.ts';
import { saveFenceFile } from '../map/fence-file.ts';

export async function fenceFileRoutes(parent: Api, context: Context): Promise<void> {
  // A scope of its own, since no other route takes its body as bytes.
  await parent.register(async (api: Api) => {
    api.removeAllContentTypeParsers();
    api.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
    api.post(
      '/v1/fence-files',
      {
        config: { allow: 'writers', body: 'unchecked' },
        schema: {
          tags: ['Fences'],
          summary: 'Save the fences of a GeoJSON, JSON, KML or CSV file, gzipped or not',
          description: 'All are saved or none. Messages name each option as `fenceline import` spells it.',
          consumes: ['application/octet-stream'],
          querystring: FenceFileQuery,
          body: Type.Unsafe<Buffer | undefined>({ type: 'string', description: 'The file' }),
          response: { 201: FenceFileReceipt },
        },
      },
      async ({ access, body, query }, reply) =>
        reply.code(201).send(await saveFenceFile(context, access, body ?? Buffer.alloc(0), query)),
    );
  });
}
