import type { FenceFilter } from '../../../schemas/fence-query.ts';
import { KEY_SEPARATOR } from '../../../schemas/keys.ts';
import type { FenceRow } from '../../../schemas/map.ts';
import { fenceDisplayName } from '../../../schemas/names.ts';
import type { Page, PageQuery } from '../../../schemas/query.ts';
import { type Access, vehicleNameFor } from '../../access/access.ts';
import { visitMatches } from '../../fences/fence-filter.ts';
import type { LiveFence } from '../../fences/live-fence.ts';
import { textTest } from '../../search/text-match.ts';
import type { Context } from '../../stream/context.ts';
import { Extent } from './extent.ts';
import { isExactly, pickerByName } from './name-order.ts';

/** By the names that the page shows, so a tether is found by its vehicle's. It sends no shape, which can be megabytes. */
export async function listFenceRows(
  context: Context,
  access: Access,
  { q, ...query }: FenceFilter & PageQuery,
): Promise<Page<FenceRow> & { total: number }> {
  await context.syncCatalogue();
  const holdsText = textTest(q);
  const vehicleNameOf = (vehicleId: string): string | undefined => vehicleNameFor(context, access, vehicleId);
  const picker = pickerByName<{ fence: LiveFence; name: string }>(query);
  let total = 0;
  await visitMatches(context, access, query, (fence) => {
    const name = fenceDisplayName(fence.definition, vehicleNameOf);
    if (holdsText && !holdsText(fence.id, name)) return;
    total++;
    const rank = isExactly(q, fence.id, name) ? 0 : 1;
    picker.offer({ fence, name }, [rank, name, fence.id + KEY_SEPARATOR + fence.owner]);
  });
  const { items, next } = picker.page();
  return { items: items.map(({ fence, name }) => rowOf(fence, name)), next, total };
}

function rowOf({ definition, shape }: LiveFence, name: string): FenceRow {
  const { id, owner, rule, geometry, radiusMeters, everywhere } = definition;
  const extent = new Extent();
  if (geometry) extent.add(shape.box);
  return {
    id,
    owner,
    name,
    rule,
    geometryType: geometry?.type,
    radiusMeters,
    everywhere,
    bounds: extent.bounds,
  };
}
