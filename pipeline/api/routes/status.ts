import { Status } from '../../../schemas/status.ts';
import type { Context } from '../../runner/context.ts';
import { getStatus } from '../../services/status.ts';
import type { Api } from '../api.ts';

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
