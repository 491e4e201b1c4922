import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { type Deploy, eventually } from '../harness.ts';
import { HOME, startScene } from './notify-scene.ts';

/** Set OUTAGE_SECONDS=60 to try a longer one. */
const OUTAGE_MS = Number(process.env.OUTAGE_SECONDS ?? 2) * 1000;
const VEHICLES = 20;

export function notifyOutageContract(deploy: Deploy) {
  it('delivers every message once, though the receivers were down and we were killed', {
    timeout: OUTAGE_MS + 180_000,
  }, async () => {
    const scene = await startScene(deploy());
    onTestFinished(() => scene.remove());
    const { server, hooks, twilio, smtp, receivers } = scene;
    const vehicleIds = Array.from({ length: VEHICLES }, (_, index) => `car-${index}`);
    const notify = (index) => [
      { webhook: `${hooks.url}/in` },
      { sms: `+15125550${100 + index}` },
      { email: `owner${index}@example.com`, types: ['breach'] },
    ];
    await server.post(
      '/v1/fences',
      vehicleIds.map((vehicleId, index) => ({ vehicleId, ...HOME, distance: 1000, notify: notify(index) })),
    );
    await scene.drive(vehicleIds, 'AH');
    const untilDelivered = (count) =>
      eventually(async () => (await server.all('/v1/deliveries?status=delivered')).length === count);
    await untilDelivered(4 * VEHICLES);

    await Promise.all(receivers.map((receiver) => receiver.stop()));
    const outage = sleep(OUTAGE_MS);
    await scene.drive(vehicleIds, 'AH');
    await eventually(async () =>
      (await server.all('/v1/deliveries?status=pending')).some(({ attemptCount }) => attemptCount > 0),
    );
    await sleep(OUTAGE_MS / 3);
    // These are accepted, and may be at any stage when the process dies.
    await scene.drive(vehicleIds, 'A');
    await server.restart('SIGKILL');
    await outage;
    await Promise.all(receivers.map((receiver) => receiver.start()));

    await untilDelivered(11 * VEHICLES);
    await server.settle();
    const alertIds = (await server.all('/v1/alerts')).map(({ id }) => id);
    expect(alertIds).toHaveLength(5 * VEHICLES);
    expect(
      hooks
        .bodies('/in')
        .map(({ id }) => id)
        .sort(),
    ).toEqual(alertIds.sort());
    expect([twilio.texts.length, smtp.mails.length]).toEqual([3 * VEHICLES, 3 * VEHICLES]);
    expect(new Set(smtp.mails.map(({ messageId }) => messageId)).size).toBe(3 * VEHICLES);
  });
}
