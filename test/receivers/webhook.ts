import { type HttpReceiver, startHttpReceiver } from './http-receiver.ts';

export type WebhookReceiver = Awaited<ReturnType<typeof startWebhookReceiver>>;

/** Answers 204 on every path. `variables` lets Fenceline reach this port, and no other private one. */
export async function startWebhookReceiver() {
  const receiver: HttpReceiver = await startHttpReceiver(() => ({ status: 204 }));
  return Object.assign(receiver, {
    variables: { FENCELINE_WEBHOOK_ALLOW: new URL(receiver.url).host },
    /** The parsed bodies that were posted to a path. */
    bodies: (path: string) =>
      receiver.requests.filter((request) => request.path === path).map(({ body }) => JSON.parse(body)),
  });
}
