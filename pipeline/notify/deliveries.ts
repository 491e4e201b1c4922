import { randomBytes } from 'node:crypto';
import { isIP } from 'node:net';
import {
  type Delivery,
  type DeliveryQuery,
  type DeliveryRecord,
  type DeliveryStatus,
  TrialRequest,
  type TrialResult,
} from '../../schemas/delivery.ts';
import type { Destination, Fence } from '../../schemas/fence.ts';
import { KEY_SEPARATOR, NO_OWNER } from '../../schemas/keys.ts';
import type { Page, PageQuery } from '../../schemas/query.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { Settings } from '../../schemas/settings.ts';
import { type Access, maySee } from '../access/access.ts';
import { compareIds } from '../collections/sorted-ids.ts';
import { findAlert } from '../history/history.ts';
import type { RowChange } from '../ports/store.ts';
import { findFence } from '../search/find-fence.ts';
import { PagePicker } from '../search/page-picker.ts';
import { pageSize, readCursor } from '../search/paging.ts';
import type { Context } from '../stream/context.ts';
import { checkSchema } from '../text/check-schema.ts';
import { show } from '../text/values.ts';
import { addressRule, dialledPort, plainName } from './address-rule.ts';
import { newRound } from './backoff.ts';
import { Channels, isCapped, missingProvider } from './channels.ts';
import { showAddress, showDelivery } from './delivery-view.ts';
import { trialMessage } from './message.ts';
import { enqueue } from './queue.ts';
import { type Allowance, allowanceOf, capKeys, spend } from './rate-limits.ts';
import { readDestination, withSavedSecrets } from './read-destination.ts';
import { presentRecipient, RECIPIENT_REMOVED, readdress } from './recipients.ts';
import { changeRecord, ownerOf, readRecords, type Selection, selectRecords } from './records.ts';
import { channelOf, isSameAddress } from './routing.ts';
import { ROWS_PER_SCAN, transact } from './rows.ts';
import { loadTallies } from './tallies.ts';

/** A delivery belongs to its fence's owner: a vehicle's owner does not see whom an admin's fence tells. */
export function listDeliveries(
  context: Context,
  access: Access,
  query: DeliveryQuery & PageQuery,
): Promise<Page<Delivery>> {
  const { status, fenceId, vehicleId, tag, order } = query;
  const selection = { owner: access.owner, fenceId, vehicleId, tags: tag, descending: order === 'desc' };
  return pageOf(context, selection, query, status);
}

export async function deliveriesOfAlert(
  context: Context,
  access: Access,
  alertId: string,
  query: PageQuery,
): Promise<Page<Delivery>> {
  const page = await pageOf(context, { owner: access.owner, alertId }, query);
  // History may be behind or down. It is asked only when there are no deliveries, to give a 404 for an unknown alert.
  if (page.items.length === 0) await findAlert(context, access, alertId);
  return page;
}

/**
 * Starts another 24 hours of attempts, to the fence's present recipient. A pending message is left as it is, unless
 * its address or secret has been mended: then it need not wait for its next attempt.
 */
export async function retryDelivery(context: Context, access: Access, id: string): Promise<Delivery> {
  const { runtime, settings } = context;
  await context.syncCatalogue();
  const record = await transact(runtime.store, async () => {
    const before = await findDelivery(context, access, id);
    if (before.status === 'delivered') throw new Refusal('conflict', 'This message has been delivered.');
    const { destination, guards } = await presentRecipient(context, before);
    if (!destination) throw new Refusal('conflict', RECIPIENT_REMOVED);
    const isUnderWay = before.status === 'pending' && isSameAddress(destination, before.destination);
    if (isUnderWay && destination.secret === before.destination.secret)
      return { changes: [], result: before };
    const spending = isCapped(settings.delivery, destination)
      ? await spendOne(context, allowanceOf(before.alert), destination)
      : [];
    const result: DeliveryRecord = {
      ...readdress(before, destination),
      status: 'pending',
      reason: undefined,
      cappedUntilMs: undefined,
      round: newRound(before.round.number + 1, Date.now()),
    };
    return { changes: [...changeRecord(before, result), ...guards, ...spending], result };
  });
  await enqueue(runtime.jobs, [record]);
  return showDelivery(record, settings);
}

/** Ends the attempts of a pending message. Its job finds the record cancelled, and ends too. */
export async function cancelDelivery(context: Context, access: Access, id: string): Promise<Delivery> {
  const record = await transact(context.runtime.store, async () => {
    const before = await findDelivery(context, access, id);
    if (before.status === 'cancelled') return { changes: [], result: before };
    if (before.status !== 'pending') {
      throw new Refusal(
        'conflict',
        `Only a pending message can be cancelled, and this one is ${before.status}.`,
      );
    }
    const result: DeliveryRecord = { ...before, status: 'cancelled', reason: 'It was cancelled by hand.' };
    return { changes: changeRecord(before, result), result };
  });
  return showDelivery(record, context.settings);
}

/** Makes one attempt and tells how it went. It is neither recorded nor retried. */
export async function sendTrial(context: Context, access: Access, body: unknown): Promise<TrialResult> {
  const { runtime, settings, logger, metrics } = context;
  const { fenceId, ...entry } = checkSchema(TrialRequest, body, 'a destination');
  let destination = readDestination(entry, 'destination');
  if (fenceId !== undefined) {
    await context.syncCatalogue();
    destination = withSavedSecrets(
      destination,
      findFence(context, access, fenceId, 'fenceId').definition.notify,
    );
  }
  // Trials have caps of their own, so that trying a number out cannot silence its alerts.
  const allowance = { owner: `trial${KEY_SEPARATOR}${access.owner ?? NO_OWNER}`, isUrgent: false };
  await transact(runtime.store, async () => ({
    changes: await spendOne(context, allowance, destination),
    result: undefined,
  }));

  const id = `test-${randomBytes(12).toString('hex')}`;
  const message = trialMessage(id, Date.now(), destination.timeZone ?? settings.timeZone);
  const channels = new Channels(settings.delivery, logger, metrics);
  const { outcome, reason } = await channels
    .send(destination, { ...message, owner: access.owner })
    .finally(() => channels.close());
  const status = outcome === 'refused' ? 'failed' : outcome;
  return {
    channel: channelOf(destination),
    to: showAddress(destination),
    status,
    reason,
    message: message.text,
  };
}

/** Why some of a fence's messages would not arrive, as far as can be told without sending one. */
export function deliveryWarnings(
  { delivery }: Pick<Settings, 'delivery'>,
  fence: Pick<Fence, 'notify'>,
): string[] {
  const warnings = fence.notify?.flatMap((destination) => {
    if (destination.webhook === undefined) return missingProvider(delivery, channelOf(destination)) ?? [];
    const url = new URL(destination.webhook);
    const host = plainName(url.hostname);
    // Any other name is judged when it is dialled.
    const addresses = host === 'localhost' ? ['127.0.0.1', '::1'] : [host].filter(isIP);
    if (addresses.length === 0) return [];
    const mayDial = addressRule(delivery.webhookAllow);
    if (addresses.some((address) => mayDial(host, address, dialledPort(url)))) return [];
    return `${url.host} is a private address: webhooks to it fail unless FENCELINE_WEBHOOK_ALLOW names it.`;
  });
  return [...new Set(warnings)];
}

async function findDelivery({ runtime }: Context, access: Access, id: string): Promise<DeliveryRecord> {
  const [record] = await readRecords(runtime.store, [id]);
  if (record && maySee(access, ownerOf(record))) return record;
  throw new Refusal('not-found', `There is no delivery ${show(id)}.`, 'id');
}

/** Each status has its own index, so each is read by itself. */
async function pageOf(
  context: Context,
  selection: Selection,
  query: PageQuery,
  statuses: readonly (DeliveryStatus | undefined)[] = [undefined],
): Promise<Page<Delivery>> {
  const limit = pageSize(query);
  const [after] = (readCursor(query.cursor, ['string']) ?? []) as string[];
  const chunkSize = Math.max(limit + 1, ROWS_PER_SCAN / 4);
  const sign = selection.descending ? -1 : 1;
  const picker = new PagePicker<DeliveryRecord, [string]>(
    limit,
    undefined,
    ([a], [b]) => sign * compareIds(a, b),
  );
  for (const status of new Set(statuses)) {
    let count = 0;
    for await (const records of selectRecords(
      context.runtime.store,
      { ...selection, status, after },
      chunkSize,
    )) {
      for (const record of records) picker.offer(record, [record.id]);
      count += records.length;
      if (count > limit) break;
    }
  }
  const { items, next } = picker.page();
  return { items: items.map((record) => showDelivery(record, context.settings)), next };
}

/** Counts one message against the caps, or refuses it. */
export async function spendOne(
  context: Context,
  allowance: Allowance,
  destination: Destination,
): Promise<RowChange[]> {
  const { tallies, changes } = await loadTallies(context.runtime.store, capKeys(allowance, destination));
  const { reason } = spend(tallies, allowance, destination, {
    ...context.settings.delivery,
    nowMs: Date.now(),
  });
  if (reason !== undefined) throw new Refusal('busy', reason);
  return changes();
}
