import { pino } from 'pino';
import { Registry } from 'prom-client';
import { expect, onTestFinished, vi } from 'vitest';
import { Catalogue } from '../../pipeline/fences/catalogue.ts';
import { keepFormerDestinations } from '../../pipeline/notify/former-destinations.ts';
import { selectRecords } from '../../pipeline/notify/records.ts';
import type { Runtime } from '../../pipeline/ports/runtime.ts';
import { AlertBlockWriter, AlertRow, packAlerts } from '../../pipeline/stream/blocks/alert-block.ts';
import type { DeliveryRecord } from '../../schemas/delivery.ts';
import { writeFenceLabel } from '../../schemas/records/fence-label.ts';
import { notify } from '../../topologies/notify.ts';
import { startTwilioReceiver } from '../receivers/twilio.ts';
import { startWebhookReceiver } from '../receivers/webhook.ts';

export type OpenRuntime = () => Promise<Pick<Runtime, 'store' | 'jobs' | 'close'>>;

export const PATIENCE = { timeout: 30_000 };
export const DAY_MS = 24 * 3_600_000;
export const PHONE = '+15125550100';

const fenceOf = (id, notify?) =>
  ({
    id,
    name: id,
    rule: 'watch',
    marginMeters: 0,
    notify,
    radiusMeters: 100,
    geometry: { type: 'Point', coordinates: [1, 1] },
  }) as never;

/** A block of exits from the fence "yard", a millisecond apart, but for what each row says. */
export function alerts(...rows) {
  const writer = new AlertBlockWriter();
  const nowMs = Date.now();
  for (const [index, { fence = 'yard', ...fields }] of rows.entries()) {
    const usual = {
      type: 'exit',
      vehicleId: 'bus',
      timeMs: nowMs - rows.length + index,
      createdAtMs: nowMs,
      latitude: 1,
      longitude: 1,
    };
    writer.add(Object.assign(new AlertRow(), usual, { fenceLabel: writeFenceLabel(fenceOf(fence)) }, fields));
  }
  return packAlerts(writer.finish());
}

/** The notify topology on a runtime's real store, fed by hand. The fence "yard" has one webhook, at /yard. */
export async function openRig(open: OpenRuntime, jobs?) {
  const [opened, hooks, twilio] = await Promise.all([open(), startWebhookReceiver(), startTwilioReceiver()]);
  const runtime = { log: {}, store: opened.store, jobs: jobs ?? opened.jobs };
  const delivery = {
    twilio: twilio.settings,
    webhookAllow: [new URL(hooks.url).host],
    recipientCapPerHour: 3,
    ownerCapPerHour: 100,
  };
  const context = {
    runtime,
    settings: { delivery, timeZone: 'UTC' },
    logger: pino({ level: 'silent' }),
    metrics: new Registry(),
    catalogue: new Catalogue(),
    syncCatalogue: async () => {},
  };
  let offset = 0;
  let stop;
  onTestFinished(async () => {
    await Promise.all([hooks.stop(), twilio.stop()]);
    await stop?.();
    await opened.close();
  });

  const entryOf = (id, destinations?) =>
    ({ kind: 'fence', owner: '', id, value: destinations && fenceOf(id, destinations) }) as const;
  const records = async (selection = {}) => {
    const all: DeliveryRecord[] = [];
    for await (const some of selectRecords(runtime.store, selection)) all.push(...some);
    return all;
  };
  /** Applies edits that arrive together. Each is a fence's id and its destinations, or the id alone to delete it. */
  const editFences = async (...edits) => {
    const entries = edits.map(([id, destinations]) => entryOf(id, destinations));
    await keepFormerDestinations(context.catalogue, runtime.store, entries);
    for (const entry of entries) context.catalogue.apply(entry, offset++);
  };
  await editFences(['yard', [{ webhook: `${hooks.url}/yard` }]]);
  return {
    runtime,
    hooks,
    twilio,
    context,
    records,
    editFences,
    editFence: (id, destinations?) => editFences([id, destinations]),
    register: (vehicleId, fields) =>
      context.catalogue.apply(
        { kind: 'vehicle', id: vehicleId, value: { vehicleId, tags: [], ...fields } },
        offset++,
      ),
    batchOf: (...values) => ({
      partition: 0,
      records: values.map((value) => ({ offset: offset++, key: null, value, timeMs: Date.now() })),
    }),
    handle: (batch, changes = {}) =>
      notify.handle({ ...batch, records: batch.records.map(notify.decode) }, {
        ...context,
        ...changes,
      } as never),
    async start() {
      stop = await notify.alongside?.(context as never);
    },
    stop: () => stop(),
    async settled() {
      await vi.waitFor(async () => expect(await records({ status: 'pending' })).toEqual([]), PATIENCE);
      return records();
    },
  };
}
