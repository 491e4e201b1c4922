import type { Alert } from '../../schemas/alert.ts';
import type { MessageNotes } from '../../schemas/delivery.ts';
import type { Destination } from '../../schemas/fence.ts';
import { NO_OWNER } from '../../schemas/keys.ts';
import type { DeliverySettings } from '../../schemas/settings.ts';
import { addressOf, channelOf, isUrgent, MAX_ALERT_AGE_MS } from './routing.ts';
import { hashedKey } from './rows.ts';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
/** Several are kept, so that a late alert can start a cooldown of its own without ending that of the newest alert. */
const COOLDOWN_TIMES_KEPT = 8;
/** How long a breach that was held back holds back its `clear`. */
const HELD_BREACH_KEPT_MS = 30 * 24 * HOUR_MS;

/** The stored counters of one cap or cooldown. */
export interface Tally {
  /** The end of each minute of the last hour in which messages went, and how many. */
  sent?: [number, number][];
  heldBack?: MessageNotes['heldBack'];
  /** The times of the alerts that started a cooldown. */
  alertTimesMs?: number[];
  /** When it can be forgotten, unless its recipient has yet to be told of alerts that were held back. */
  expiresAtMs: number;
}

/** The caller loads those that `admissionKeys` or `capKeys` names, and saves those that change. */
export type Tallies = Map<string, Tally>;

export interface Limits extends Pick<DeliverySettings, 'recipientCapPerHour' | 'ownerCapPerHour'> {
  nowMs: number;
}

/** Whose allowance a message counts against. Urgent and routine messages have one each, of the same size. */
export interface Allowance {
  owner: string;
  isUrgent: boolean;
}

/** A `reason` means that the message is held back. */
export type Verdict = MessageNotes & { reason?: string };

/** Holds an alert back and counts it, or lets it through with the count of those held back before it. */
export function admitAlert(
  tallies: Tallies,
  alert: Alert,
  destination: Destination,
  limits: Limits,
  isCapped: boolean,
): Verdict {
  const [recipientKey, , , cooldownKey] = admissionKeys(alert, destination);
  const [breachKey] = heldBreachKeys(alert, destination);
  const cooldownMs = alert.superseded ? 0 : (destination.cooldownSeconds ?? 0) * 1000;
  const timeMs = Date.parse(alert.timestamp);
  const earlierMs = tallies.get(cooldownKey)?.alertTimesMs ?? [];

  let verdict: Verdict = {};
  if (alert.type === 'clear' && tallies.has(breachKey)) {
    verdict = { reason: 'Its breach was held back.' };
  } else if (earlierMs.some((otherMs) => Math.abs(timeMs - otherMs) < cooldownMs)) {
    verdict = { reason: `Within the cooldown of ${destination.cooldownSeconds} s.` };
  } else if (isCapped) {
    verdict = spend(tallies, allowanceOf(alert), destination, limits);
  }

  const { heldBack, ...recipient } = tallies.get(recipientKey) ?? { expiresAtMs: 0 };
  if (verdict.reason !== undefined) {
    const since = heldBack && heldBack.since < alert.timestamp ? heldBack.since : alert.timestamp;
    tallies.set(recipientKey, { ...recipient, heldBack: { count: (heldBack?.count ?? 0) + 1, since } });
    if (alert.type === 'breach' && breachKey)
      tallies.set(breachKey, { expiresAtMs: limits.nowMs + HELD_BREACH_KEPT_MS });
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
export function spend(
  tallies: Tallies,
  allowance: Allowance,
  destination: Destination,
  limits: Limits,
): Verdict {
  const { nowMs, recipientCapPerHour, ownerCapPerHour } = limits;
  const [recipientKey, ownerKey] = capKeys(allowance, destination);
  const budgets = [
    { key: recipientKey, cap: recipientCapPerHour, whose: 'recipient' },
    { key: ownerKey, cap: ownerCapPerHour, whose: 'owner' },
  ].map((budget) => {
    const sent = (tallies.get(budget.key)?.sent ?? []).filter(([endMs]) => endMs + HOUR_MS > nowMs);
    return { ...budget, sent, left: sent.reduce((left, [, count]) => left - count, budget.cap) };
  });
  const spent = budgets.find(({ left }) => left <= 0);
  const messages = allowance.isUrgent ? 'urgent messages' : 'messages';
  if (spent)
    return { reason: `The cap of ${spent.cap} ${messages} an hour for one ${spent.whose} is reached.` };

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

export function allowanceOf({ fenceOwner = NO_OWNER, type }: Alert): Allowance {
  return { owner: fenceOwner, isUrgent: isUrgent(type) };
}

/**
 * The keys of the recipient's count of held alerts, of the two caps, and of any cooldown or held breach. A cooldown
 * is for one fence, vehicle and type, so that one kind of alert never hides another.
 */
export function admissionKeys(alert: Alert, destination: Destination): string[] {
  const { fenceOwner = NO_OWNER, fenceId, vehicleId, type } = alert;
  const address = addressOf(destination);
  const keys = [hashedKey('recipient', fenceOwner, address), ...capKeys(allowanceOf(alert), destination)];
  if (destination.cooldownSeconds)
    keys.push(hashedKey('cooldown', fenceOwner, fenceId, vehicleId, type, address));
  return [...keys, ...heldBreachKeys(alert, destination)];
}

/** For a `breach` or a `clear`, the key of a tally that exists if the breach was held back from this recipient. */
function heldBreachKeys({ type, visitId }: Alert, destination: Destination): string[] {
  const isOfBreach = visitId !== undefined && (type === 'breach' || type === 'clear');
  return isOfBreach ? [hashedKey('held-breach', visitId, addressOf(destination))] : [];
}

/** Each owner has its own count for a recipient, so that no owner can use up another's messages. */
export function capKeys({ owner, isUrgent }: Allowance, destination: Destination): string[] {
  const prefix = isUrgent ? 'urgent-' : '';
  return [
    hashedKey(`${prefix}recipient`, owner, addressOf(destination)),
    hashedKey(`${prefix}owner`, owner, channelOf(destination)),
  ];
}
