import { randomBytes } from 'node:crypto';
import { isIP } from 'node:net';
import type { Delivery, DeliveryQuery, DeliveryRecord, TrialResult } from '../../schemas/delivery.ts';
import { Destination, type Fence } from '../../schemas/fence.ts';
import type { Page, PageQuery } from '../../schemas/query.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { KEY_SEPARATOR, NO_OWNER } from '../../schemas/scalars.ts';
import type { Settings } from '../../schemas/settings.ts';
import { type Access, maySee } from '../access/access.ts';
import { findAlert } from '../history/history.ts';
import type { RowChange } from '../ports/store.ts';
import { pageSize, readCursor, toPage } from '../search/paging.ts';
import type { Context } from '../stream/context.ts';
import { checkSchema } from '../text/check-schema.ts';
import { show } from '../text/values.ts';
import { addressRule, dialledPort, plainName } from './address-rule.ts';
import { Channels, isCapped, missingProvider } from './channels.ts';
import { showAddress, showDelivery } from './delivery-view.ts';
import { trialMessage } from './message.ts';
import { channelOf } from './notification.ts';
import { capKeys, spend } from './notification-limits.ts';
import { enqueue } from './queue.ts';
import { readDestination } from './read-destination.ts';
import { changeRecord, ownerOf, readRecords, type Selection, selectRecords } from './records.ts';
import { ROWS_PER_SCAN, transact } from './rows.ts';
import { loadTallies } from './tallies.ts';

/** A delivery belongs to its fence's owner: a vehicle's owner does not see whom an admin's fence tells. */
export function listDeliveries(
  context: Context,
  access: Access,
  query: DeliveryQuery & PageQuery,
): Promise<Page<Delivery>> {
  const { status, fenceId, vehicleId, order } = query;
  return pageOf(
    context,
    { owner: access.owner, status, fenceId, vehicleId, descending: order === 'desc' },
    query,
  );
}

export async function deliveriesOfAlert(
  context: Context,
  access: Access,
  alertId: string,
  query: PageQuery,
): Promise<Page<Delivery>> {
  const page = await pageOf(context, { owner: access.owner, alertId }, query);
  // History may be behind or away, so it is asked only to tell an alert with no deliveries from no alert.
  if (page.items.length === 0) await findAlert(context, access, alertId);
  return page;
}

/** Starts another 24 hours of attempts for a message that failed, was held back or had no provider. */
export async function retryDelivery(context: Context, access: Access, id: string): Promise<Delivery> {
  const { runtime, settings } = context;
  const record = await transact(runtime.store, async () => {
    const [before] = await readRecords(runtime.store, [id]);
    if (!before || !maySee(access, ownerOf(before))) {
      throw new Refusal('not-found', `There is no delivery ${show(id)}.`, 'id');
    }
    if (before.status === 'delivered') throw new Refusal('conflict', 'This message has been delivered.');
    if (before.status === 'pending') return { changes: [], result: before };
    const { destination } = before;
    const spending = isCapped(settings.delivery, destination)
      ? await spendOne(context, ownerOf(before), destination)
      : [];
    const nowMs = Date.now();
    const round = { number: before.round.number + 1, startedAtMs: nowMs, failures: 0, dueAtMs: nowMs };
    const result: DeliveryRecord = {
      ...before,
      status: 'pending',
      reason: undefined,
      cappedUntilMs: undefined,
      round,
    };
    return { changes: [...changeRecord(before, result), ...spending], result };
  });
  await enqueue(runtime.jobs, [record]);
  return showDelivery(record, settings.timeZone);
}

/** Makes one attempt and tells how it went. It is neither recorded nor retried. */
export async function sendTrial(context: Context, access: Access, body: unknown): Promise<TrialResult> {
  const { runtime, settings, logger, metrics } = context;
  const destination = readDestination(checkSchema(Destination, body, 'a destination'), 'destination');
  // Trials have caps of their own, so that trying a number out cannot silence its alerts.
  const account = `trial${KEY_SEPARATOR}${access.owner ?? NO_OWNER}`;
  await transact(runtime.store, async () => ({
    changes: await spendOne(context, account, destination),
    result: undefined,
  }));

  const id = `test-${randomBytes(12).toString('hex')}`;
  const message = trialMessage(id, Date.now(), destination.timeZone ?? settings.timeZone);
  const channels = new Channels(settings.delivery, logger, metrics);
  const { outcome, reason } = await channels.send(destination, message).finally(() => channels.close());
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

async function pageOf(context: Context, selection: Selection, query: PageQuery): Promise<Page<Delivery>> {
  const limit = pageSize(query);
  const [after] = (readCursor(query.cursor, ['string']) ?? []) as string[];
  const found: DeliveryRecord[] = [];
  const chunkSize = Math.max(limit + 1, ROWS_PER_SCAN / 4);
  for await (const records of selectRecords(context.runtime.store, { ...selection, after }, chunkSize)) {
    if (found.push(...records) > limit) break;
  }
  const { items, next } = toPage(
    found.map((item) => ({ item, key: [item.id] })),
    limit,
  );
  return { items: items.map((record) => showDelivery(record, context.settings.timeZone)), next };
}

async function spendOne(context: Context, account: string, destination: Destination): Promise<RowChange[]> {
  const { tallies, changes } = await loadTallies(context.runtime.store, capKeys(account, destination));
  const { reason } = spend(tallies, account, destination, {
    ...context.settings.delivery,
    nowMs: Date.now(),
  });
  if (reason !== undefined) throw new Refusal('busy', reason);
  return changes();
}
