import { hash } from 'node:crypto';
import type { Alert } from '../../schemas/alert.ts';
import type { Remarks } from '../../schemas/delivery.ts';
import type { Destination } from '../../schemas/fence.ts';
import { KEY_SEPARATOR, NO_OWNER } from '../../schemas/scalars.ts';
import type { DeliverySettings } from '../../schemas/settings.ts';
import { addressOf, channelOf, MAX_ALERT_AGE_MS } from './notification.ts';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
/** More than one, so that late alerts cool each other down and leave the live ones' cooldown in force. */
const COOLDOWN_TIMES_KEPT = 8;

/** What is remembered of an owner, a recipient or a cooldown. */
export interface Tally {
  /** The end of each minute of the last hour in which messages went, and how many. */
  sent?: [number, number][];
  heldBack?: Remarks['heldBack'];
  alertTimesMs?: number[];
  /** When it can be forgotten, unless it has held alerts to tell of. */
  expiresAtMs: number;
}

/** The caller loads those that the `…Keys` functions name, and saves what changes. */
export type Tallies = Map<string, Tally>;

export interface Limits extends Pick<DeliverySettings, 'recipientCapPerHour' | 'ownerCapPerHour'> {
  nowMs: number;
}

/** A `reason` means that the message is held back. */
export type Verdict = Remarks & { reason?: string };

/** Lets an alert through to a destination, with word of those held before it, or holds it and counts it. */
export function admitAlert(
  tallies: Tallies,
  alert: Alert,
  destination: Destination,
  limits: Limits,
  isCapped: boolean,
): Verdict {
  const owner = alert.fenceOwner ?? NO_OWNER;
  const [recipientKey, , cooldownKey] = admissionKeys(alert, destination);
  const cooldownMs = (destination.cooldownSeconds ?? 0) * 1000;
  const timeMs = Date.parse(alert.timestamp);
  const earlierMs = tallies.get(cooldownKey)?.alertTimesMs ?? [];

  let verdict: Verdict = {};
  if (earlierMs.some((otherMs) => Math.abs(timeMs - otherMs) < cooldownMs)) {
    verdict = { reason: `Within the cooldown of ${destination.cooldownSeconds} s.` };
  } else if (isCapped) {
    verdict = spend(tallies, owner, destination, limits);
  }

  const { heldBack, ...recipient } = tallies.get(recipientKey) ?? { expiresAtMs: 0 };
  if (verdict.reason !== undefined) {
    const since = heldBack && heldBack.since < alert.timestamp ? heldBack.since : alert.timestamp;
    tallies.set(recipientKey, { ...recipient, heldBack: { count: (heldBack?.count ?? 0) + 1, since } });
    return verdict;
  }
  if (cooldownMs > 0) {
    const newestMs = Math.max(timeMs, ...earlierMs);
    const othersMs = [...earlierMs, timeMs].filter((otherMs) => otherMs !== newestMs);
    tallies.set(cooldownKey, {
      alertTimesMs: [...othersMs.slice(1 - COOLDOWN_TIMES_KEPT), newestMs],
      expiresAtMs: newestMs + cooldownMs + MAX_ALERT_AGE_MS,
    });
  }
  if (!heldBack) return verdict;
  tallies.set(recipientKey, recipient);
  return { ...verdict, heldBack };
}

/** Counts one message against its recipient's cap and its owner's, or against neither if one is reached. */
export function spend(tallies: Tallies, owner: string, destination: Destination, limits: Limits): Verdict {
  const { nowMs, recipientCapPerHour, ownerCapPerHour } = limits;
  const [recipientKey, ownerKey] = capKeys(owner, destination);
  const budgets = [
    { key: recipientKey, cap: recipientCapPerHour, whose: 'recipient' },
    { key: ownerKey, cap: ownerCapPerHour, whose: 'owner' },
  ].map((budget) => {
    const sent = (tallies.get(budget.key)?.sent ?? []).filter(([endMs]) => endMs + HOUR_MS > nowMs);
    return { ...budget, sent, left: sent.reduce((left, [, count]) => left - count, budget.cap) };
  });
  const spent = budgets.find(({ left }) => left <= 0);
  if (spent) return { reason: `The cap of ${spent.cap} messages an hour for one ${spent.whose} is reached.` };

  const verdict: Verdict = {};
  const minuteEndMs = (Math.floor(nowMs / MINUTE_MS) + 1) * MINUTE_MS;
  for (const { key, sent, left } of budgets) {
    const last = sent.at(-1);
    // Another machine's clock may be ahead of ours.
    if (last && last[0] >= minuteEndMs) sent[sent.length - 1] = [last[0], last[1] + 1];
    else sent.push([minuteEndMs, 1]);
    tallies.set(key, { ...tallies.get(key), sent, expiresAtMs: minuteEndMs + HOUR_MS });
    if (left <= 1) verdict.cappedUntilMs = Math.max(verdict.cappedUntilMs ?? 0, sent[0][0] + HOUR_MS);
  }
  return verdict;
}

/** A cooldown is for one vehicle and type, so that one kind of news never hides another. */
export function admissionKeys(alert: Alert, destination: Destination): string[] {
  const { fenceOwner = NO_OWNER, fenceId, vehicleId, type } = alert;
  const keys = capKeys(fenceOwner, destination);
  if (!destination.cooldownSeconds) return keys;
  return [...keys, hashedKey('cooldown', fenceOwner, fenceId, vehicleId, type, addressOf(destination))];
}

/** A recipient is counted for each owner apart, so that no owner can use up another's messages. */
export function capKeys(owner: string, destination: Destination): string[] {
  return [
    hashedKey('recipient', owner, addressOf(destination)),
    hashedKey('owner', owner, channelOf(destination)),
  ];
}

/** Hashed, since a row may outlive the erasure of what it names. */
export function hashedKey(...parts: string[]): string {
  return hash('sha256', parts.join(KEY_SEPARATOR), 'base64url').slice(0, 24);
}
