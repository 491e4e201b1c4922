import type { LogPlace } from '../../schemas/delivery.ts';
import type { Destination } from '../../schemas/fence.ts';
import type { Catalogue } from '../fences/catalogue.ts';
import type { Store } from '../ports/store.ts';
import { type AlertBlock, AlertRow, unpackAlerts } from '../stream/blocks/alert-block.ts';
import { showAlert } from '../stream/blocks/alert-view.ts';
import { readFenceLabel } from '../stream/blocks/fence-label.ts';
import { watchDestinations } from './destination-watch.ts';
import { type FormerDestinations, mayPrecede, readFormerDestinations } from './former-destinations.ts';
import type { Notice } from './intake.ts';
import { destinationsFor, isNews } from './notification.ts';

interface Audience {
  /** Undefined if the fence is gone. */
  current: readonly Destination[] | undefined;
  former: readonly FormerDestinations[];
}

/**
 * Pairs a block's alerts with the destinations that want them: those that the fence has now, and those that it had
 * when the alert was raised. Work is done for each fence in the block, and for a row only if its fence has some.
 */
export async function noticesOf(
  packed: Uint8Array,
  origin: LogPlace,
  sources: { catalogue: Catalogue; store: Store; lastLossMs: number },
): Promise<Iterable<Notice>> {
  const { catalogue, store, lastLossMs } = sources;
  const watch = watchDestinations(catalogue);
  if (!catalogue.hasDestinations && lastLossMs === 0) return [];
  const block = unpackAlerts(packed);
  const oldestMs = block.columns.createdAtMs.reduce((least, timeMs) => Math.min(least, timeMs), Infinity);
  if (!catalogue.hasDestinations && !mayPrecede(oldestMs, lastLossMs, true)) return [];

  // The watch does not know a fence that lost its destinations before it began.
  const isWatched = !mayPrecede(oldestMs, Math.min(lastLossMs, watch.sinceMs), true);
  const audiences = new Map<number, Audience>();
  const doubtful: { owner: string; id: string; number: number; current: Audience['current'] }[] = [];
  for (let number = 0; number < block.fenceLabels.length; number++) {
    const label = block.fenceLabels[number];
    if (isWatched && !watch.fences.mayHold(label)) continue;
    const { owner, id } = readFenceLabel(label);
    const fence = catalogue.fence(owner, id);
    const current = fence && (fence.definition.notify ?? []);
    if (current?.length) audiences.set(number, { current, former: [] });
    if (mayPrecede(oldestMs, lastLossMs, !fence)) doubtful.push({ owner, id, number, current });
  }
  for (const [index, former] of (await readFormerDestinations(store, doubtful)).entries()) {
    const { number, current } = doubtful[index];
    if (former.length > 0) audiences.set(number, { current, former });
  }
  return audiences.size === 0 ? [] : pair(block, audiences, origin);
}

function* pair(block: AlertBlock, audiences: Map<number, Audience>, origin: LogPlace): Generator<Notice> {
  const row = new AlertRow();
  for (let index = 0; index < block.rowCount; index++) {
    const audience = audiences.get(block.columns.fenceNumber[index]);
    if (!audience || !isNews(row.read(block, index))) continue;
    const { current, former } = audience;
    const then = former.find(({ untilMs, deleted }) =>
      mayPrecede(row.createdAtMs, untilMs, Boolean(deleted && !current)),
    );
    const destinations = destinationsFor(row.type, [...(current ?? []), ...(then?.notify ?? [])]);
    if (destinations.length === 0) continue;
    const alert = showAlert(row);
    for (const destination of destinations) yield { alert, destination, origin };
  }
}
