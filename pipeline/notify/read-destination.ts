import { parsePhoneNumberFromString } from 'libphonenumber-js';
import type { Destination } from '../../schemas/fence.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { checkTimeZone } from '../text/time.ts';
import { show } from '../text/values.ts';

const E164 = /^\+\d{7,15}$/;
const EMAIL = /^[^\s\p{Cc}@<>(),;:"\\[\]]+@[\p{L}\p{N}-]+(\.[\p{L}\p{N}-]+)*$/u;
/** A broker drops the connection, which all owners share, at a wildcard or a control character. */
const TOPIC = /^[\p{L}\p{N}_-]+(\/[\p{L}\p{N}_-]+){0,3}$/u;

// Whether a number is possible depends on its first digits and its length, and parsing one is slow.
const possibleForms = new Set<string>();

/** Checks what a destination's schema cannot, and puts its phone number in E.164. */
export function readDestination(destination: Destination, field: string): Destination {
  const { sms, webhook, email, mqtt, timeZone, secret } = destination;
  if ([sms, webhook, email, mqtt].filter((address) => address !== undefined).length !== 1) {
    throw invalid(field, 'must name exactly one of sms, webhook, email and mqtt');
  }
  if (timeZone !== undefined) checkTimeZone(timeZone, `${field}.timeZone`);
  if (secret !== undefined && webhook === undefined)
    throw invalid(`${field}.secret`, 'is only for a webhook');
  if (email !== undefined && !EMAIL.test(email)) {
    throw invalid(`${field}.email`, `must be one address, such as ops@example.com, but is ${show(email)}`);
  }
  if (mqtt !== undefined && !TOPIC.test(mqtt)) {
    const wanted = 'must be up to four levels of letters, digits, "-" and "_", such as depot/gate';
    throw invalid(`${field}.mqtt`, `${wanted}, but is ${show(mqtt)}`);
  }
  // The URL is not repeated, because it may hold a token.
  if (webhook !== undefined && !(/^https?:\/\//i.test(webhook) && URL.canParse(webhook))) {
    throw invalid(`${field}.webhook`, 'must be a URL that starts with https:// or http://');
  }
  return sms === undefined ? destination : { ...destination, sms: readPhoneNumber(sms, `${field}.sms`) };
}

/**
 * Secrets and passwords are never read back, so a saved webhook comes back from a user without them. They are
 * restored only to the very URL that they were saved with.
 */
export function withSavedSecrets(destination: Destination, saved: readonly Destination[] = []): Destination {
  const same = saved.find(
    ({ webhook }) => webhook && [webhook, withoutLogin(webhook)].includes(destination.webhook ?? ''),
  );
  return same
    ? { ...destination, webhook: same.webhook, secret: destination.secret ?? same.secret }
    : destination;
}

/** A webhook's URL as it is read back. */
export function withoutLogin(webhook: string): string {
  const url = new URL(webhook);
  if (!url.username && !url.password) return webhook;
  url.username = '';
  url.password = '';
  return url.href;
}

export function readPhoneNumber(value: unknown, field: string): string {
  if (typeof value === 'string') {
    const form = `${value.slice(0, 5)}/${value.length}`;
    if (possibleForms.has(form) && E164.test(value)) return value;
    const phone = parsePhoneNumberFromString(value.trim().replace(/^00/, '+'), { extract: false });
    if (phone?.isPossible() && !phone.ext) {
      if (phone.number === value) possibleForms.add(form);
      return phone.number;
    }
  }
  const wanted = 'must be a phone number with + and its country code, such as +15125550100';
  throw invalid(field, `${wanted}, but is ${show(value)}`);
}

function invalid(field: string, fault: string): Refusal {
  return new Refusal('invalid', `${field} ${fault}`, field);
}
