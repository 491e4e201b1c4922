import { hash } from 'node:crypto';
import type { Page } from '../../../schemas/query.ts';
import {
  GROUPED_REJECTIONS,
  type Rejection,
  type RejectionGroup,
  type RejectionGroupsQuery,
} from '../../../schemas/rejection.ts';
import { type Access, vehicleNameFor } from '../../access/access.ts';
import { rejectionSearch } from '../../history/history.ts';
import { readCursor, toPage } from '../../search/paging.ts';
import { textTest } from '../../search/text-match.ts';
import type { Context } from '../../stream/context.ts';
import { pickerByName } from './name-order.ts';

/** A reason quotes the value that was refused, and often says where in a batch it lay. */
const PARTICULARS = /"(?:[^"\\]|\\.)*"|-?\d[\d.,:TZe+-]*/g;

/** The same for inputs of one vehicle whose reasons differ only in their values. */
export function groupOf({ reason, vehicleId, owner }: Rejection): string {
  const parts = [reason.replace(PARTICULARS, '#'), vehicleId, owner];
  return hash('sha256', JSON.stringify(parts), 'hex').slice(0, 16);
}

/** Groups a stretch of the rejected inputs, from the latest back. The group with the latest input comes first. */
export async function groupRejections(
  context: Context,
  access: Access,
  { q, before, ...query }: RejectionGroupsQuery,
): Promise<Page<RejectionGroup> & { earlier: string | null }> {
  const search = rejectionSearch(context, access, { ...query, order: 'desc' });
  const { matches } = await search.read({
    ...search.query,
    after: readCursor(before),
    limit: GROUPED_REJECTIONS + 1,
  });
  const stretch = toPage(matches, GROUPED_REJECTIONS);
  const groups = new Map<string, RejectionGroup>();
  for (const rejection of stretch.items.filter(search.accepts)) {
    const id = groupOf(rejection);
    const group = groups.get(id) ?? { id, count: 0, firstReceivedAt: '', latest: rejection };
    groups.set(id, { ...group, count: group.count + 1, firstReceivedAt: rejection.receivedAt });
  }
  const holdsText = textTest(q) ?? (() => true);
  const picker = pickerByName<RejectionGroup>(query);
  for (const group of groups.values()) {
    const { reason, vehicleId = '', receivedAt } = group.latest;
    if (holdsText(reason) || holdsText(vehicleId, vehicleNameFor(context, access, vehicleId)))
      picker.offer(group, [-Date.parse(receivedAt), vehicleId, group.id]);
  }
  return { ...picker.page(), earlier: stretch.next };
}
