import { type Environment, startServer } from '../harness.ts';
import { startSmtpReceiver } from '../receivers/smtp.ts';
import { startTwilioReceiver } from '../receivers/twilio.ts';
import { startWebhookReceiver } from '../receivers/webhook.ts';

export type Scene = Awaited<ReturnType<typeof startScene>>;

export const HOME = { latitude: 30.27, longitude: -97.74 };
const AWAY = { latitude: 30.281, longitude: -97.74 };

/** A server, with a receiver for each channel. */
export async function startScene(environment: Environment) {
  const receivers = await Promise.all([startWebhookReceiver(), startTwilioReceiver(), startSmtpReceiver()]);
  const [hooks, twilio, smtp] = receivers;
  const server = await startServer({
    ...hooks.variables,
    ...twilio.variables,
    ...smtp.variables,
    ...environment,
  });
  let clockMs = 0;
  return {
    server,
    hooks,
    twilio,
    smtp,
    receivers,
    /** Sends a position for each letter, 10 ms apart from now on: H is at home, and A is 1,219 m away. */
    drive: (vehicleIds: string | string[], places: string) =>
      server.post(
        '/v1/positions',
        [...places].flatMap((place, index) => {
          clockMs = Math.max(clockMs + 10, index === 0 ? Date.now() : 0);
          return [vehicleIds]
            .flat()
            .map((vehicleId) => ({ vehicleId, timestamp: clockMs, ...(place === 'H' ? HOME : AWAY) }));
        }),
      ),
    async remove() {
      await server.remove();
      await Promise.all(receivers.map((receiver) => receiver.stop()));
    },
  };
}
