import { Status } from '../../../schemas/status.ts';
import type { Context } from '../../stream/context.ts';
import type { Api } from '../api.ts';
import { getStatus } from '../status.ts';

export function statusRoutes(api: Api, context: Context): void {
  api.get(
    '/v1/status',
    {
      config: { allow: 'readers' },
      schema: { tags: ['Status'], summary: 'Counts, lag and health', response: { 200: Status } },
    },
    ({ access }) => getStatus(context, access),
  );
}
