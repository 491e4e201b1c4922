import { DateTime } from 'luxon';
import type { Alert } from '../../schemas/alert.ts';
import type { DeliveryRecord, MessageNotes } from '../../schemas/delivery.ts';
import { ALERT_WORDING, fenceDisplayName, speedToShow, vehicleOfUnnamedTether } from '../../schemas/names.ts';
import { alertUrlOf } from '../../schemas/page-address.ts';
import { isUrgent } from './routing.ts';

/** Texts are paid for by length. */
const NAME_LENGTH = 80;

export interface Link {
  label: string;
  url: string;
}

export interface Message {
  /** The same at every attempt, so that a receiver can tell a repeat. */
  id: string;
  /** Whose fence or trial it comes from. That decides its MQTT topic. */
  owner?: string;
  subject: string;
  /** Plain text. Our own words are ASCII, which keeps an SMS in its cheapest encoding. */
  text: string;
  /** The lines of the text that are links. */
  links?: Link[];
  /** Only an e-mail has one. */
  attachment?: { filename: string; content: string };
  /** What a program gets beside the text. */
  data: { type: string; [field: string]: unknown };
}

export function alertMessage(
  delivery: MessageNotes & Pick<DeliveryRecord, 'id' | 'alert' | 'vehicleName'>,
  timeZone: string,
  publicUrl?: string,
): Message {
  const { id, alert, vehicleName = '', heldBack, cappedUntilMs } = delivery;
  const vehicle = plain(vehicleName) || plain(alert.vehicleId);
  const lateness = alert.late ? 'Late report: ' : '';
  const subject = `${alert.superseded ? 'Withdrawn: ' : lateness}${vehicle} ${ALERT_WORDING[alert.type].verb} ${fenceOf(alert)}`;
  const when = showTime(Date.parse(alert.timestamp), timeZone);
  const links = linksOf(alert, publicUrl);
  const lines = [`${subject} on ${when}${measures(alert)}.`, ...links.map(({ url }) => url)];
  if (heldBack) {
    const alerts = heldBack.count === 1 ? '1 more alert was' : `${heldBack.count} more alerts were`;
    lines.push(`${alerts} held back since ${showTime(Date.parse(heldBack.since), timeZone)}.`);
  }
  if (cappedUntilMs !== undefined) {
    const kind = isUrgent(alert.type) ? 'urgent' : 'routine';
    lines.push(`Hourly cap reached: no more ${kind} messages until ${showTime(cappedUntilMs, timeZone)}.`);
  }
  // Under its own type, a receiver would take a withdrawn breach for a second one.
  const withdrawal = alert.superseded && { type: 'withdrawn', withdrawnType: alert.type };
  const data = { ...alert, ...withdrawal, heldBack };
  return { id, owner: alert.fenceOwner, subject, text: lines.join('\n'), links, data };
}

export function trialMessage(id: string, nowMs: number, timeZone: string): Message {
  return {
    id,
    subject: 'A test from Fenceline',
    text: `This is a test from Fenceline, sent on ${showTime(nowMs, timeZone)}.`,
    data: { id, type: 'test', timestamp: new Date(nowMs).toISOString() },
  };
}

/** Puts a user's text on one line, without the characters that could start a header or reverse the text after them. */
export function plain(text: string, length = NAME_LENGTH): string {
  const characters = [...text.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ').trim()];
  return characters.length > length ? `${characters.slice(0, length - 3).join('')}...` : characters.join('');
}

function linksOf({ id, latitude, longitude }: Alert, publicUrl: string | undefined): Link[] {
  const links: Link[] = [];
  if (latitude !== undefined) {
    const url = `https://www.openstreetmap.org/?mlat=${latitude.toFixed(5)}&mlon=${longitude?.toFixed(5)}`;
    links.push({ label: 'Show on a map', url });
  }
  if (publicUrl !== undefined) links.push({ label: 'Open the alert', url: alertUrlOf(publicUrl, id) });
  return links;
}

function fenceOf({ fenceId, fenceName, vehicleId }: Alert): string {
  const fence = { id: fenceId, name: fenceName };
  if (vehicleOfUnnamedTether(fence) === vehicleId) return 'its tether';
  return `"${plain(fenceDisplayName(fence)) || plain(fenceId)}"`;
}

function measures(alert: Alert): string {
  const { distanceMeters, thresholdMeters, center, aroundVehicleId, speed, type, attributes } = alert;
  let text = type === 'alarm' ? `: ${plain(String(attributes?.alarm))}` : '';
  if (distanceMeters !== undefined) {
    const from = aroundVehicleId ? plain(aroundVehicleId) : `the ${center ? 'centre' : 'route'}`;
    text += `, ${Math.round(distanceMeters)} m from ${from}`;
    if (thresholdMeters !== undefined) text += ` (limit ${thresholdMeters} m)`;
  }
  if (speed !== undefined && type !== 'silent') text += `, at ${speedToShow(speed, alert.limitKmh)} km/h`;
  if (alert.limitKmh !== undefined) text += ` (limit ${alert.limitKmh} km/h)`;
  if (alert.limitSeconds !== undefined) text += `, after ${showSeconds(alert.limitSeconds)}`;
  return text;
}

function showSeconds(seconds: number): string {
  if (seconds % 3600 === 0) return `${seconds / 3600} h`;
  return seconds % 60 === 0 ? `${seconds / 60} min` : `${seconds} s`;
}

function showTime(timeMs: number, zone: string): string {
  return DateTime.fromMillis(timeMs, { zone, locale: 'en-US' }).toFormat("d LLL yyyy 'at' HH:mm ZZZZ");
}
