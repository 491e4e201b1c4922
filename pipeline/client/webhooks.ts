import { Webhook } from 'standardwebhooks';
import type { WebhookBody } from '../../schemas/webhook.ts';

/**
 * Gives a webhook's body, or throws unless its signature is right and under five minutes old. Pass the body as it
 * came, before any parsing.
 */
export function verifyWebhook(
  secret: string,
  rawBody: string | Uint8Array,
  headers: Headers | Record<string, string | string[] | undefined>,
): WebhookBody {
  const text = typeof rawBody === 'string' ? rawBody : new TextDecoder().decode(rawBody);
  const fields = headers instanceof Headers ? Object.fromEntries(headers) : headers;
  return signerFor(secret).verify(text, fields as Record<string, string>) as WebhookBody;
}

/** The specification's secrets are base64. One that is not is a passphrase, and its own bytes are the key. */
function signerFor(secret: string): Webhook {
  try {
    return new Webhook(secret);
  } catch {
    return new Webhook(new TextEncoder().encode(secret), { format: 'raw' });
  }
}

export function signWebhook(secret: string, id: string, time: Date, body: string): string {
  return signerFor(secret).sign(id, time, body);
}
