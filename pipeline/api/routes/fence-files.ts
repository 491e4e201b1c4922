import Type from 'typebox';
import {
  FenceFileQuery,
  FenceFileReceipt,
  ImportedFence,
  ImportQuery,
  ImportReceipt,
} from '../../../schemas/fence-import.ts';
import { importFences } from '../../files/import-fences.ts';
import type { Context } from '../../stream/context.ts';
import type { Api } from '../api.ts';
import { saveFenceFile } from '../map/fence-file.ts';

export async function fenceFileRoutes(parent: Api, context: Context): Promise<void> {
  parent.post(
    '/v1/fence-imports',
    {
      config: { allow: 'writers' },
      schema: {
        tags: ['Fences'],
        summary: 'Save fences that `fenceline import` has read from a file',
        description: 'All are saved or none. A stored fence of the same id keeps what is not stated.',
        querystring: ImportQuery,
        body: Type.Object({ items: Type.Array(ImportedFence) }),
        response: { 200: ImportReceipt },
      },
    },
    async ({ access, body, query }) => (await importFences(context, access, body.items, query)).receipt,
  );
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
          summary: 'Save the fences of a file: GeoJSON, KML, KMZ, a zipped Shapefile, CSV, XLSX and others',
          description:
            'All are saved or none. A stored fence of the same id keeps what the file does not state. ' +
            'Messages name each option as `fenceline import` spells it.',
          consumes: ['application/octet-stream'],
          querystring: FenceFileQuery,
          body: Type.Unsafe<Buffer | undefined>({ type: 'string', description: 'The file' }),
          response: { 200: FenceFileReceipt, 201: FenceFileReceipt },
        },
      },
      async ({ access, body, query }, reply) =>
        reply
          .code(query.preview ? 200 : 201)
          .send(await saveFenceFile(context, access, body ?? Buffer.alloc(0), query)),
    );
  });
}
