import { DateTime } from 'luxon';
import type { Alert, AlertType } from '../../schemas/alert.ts';
import type { Remarks } from '../../schemas/delivery.ts';

/** Texts are paid for by length. */
const NAME_LENGTH = 80;

const DEEDS: Record<AlertType, string> = {
  enter: 'entered',
  exit: 'left',
  breach: 'breached',
  clear: 'no longer breaches',
  dwell: 'is lingering at',
  speeding: 'is speeding in',
  silent: 'has stopped reporting at',
  cross: 'passed through',
};

export interface Message {
  /** The same at every attempt, so that a receiver can tell a repeat. */
  id: string;
  subject: string;
  /** Plain text. Our own words are ASCII, which keeps an SMS in its cheapest encoding. */
  text: string;
  /** What a webhook gets beside the text. */
  data: object;
}

export function alertMessage(delivery: Remarks & { id: string; alert: Alert }, timeZone: string): Message {
  const { id, alert, heldBack, cappedUntilMs } = delivery;
  const fenceName = plain(alert.fenceName) || plain(alert.fenceId);
  const subject = `${plain(alert.vehicleId)} ${DEEDS[alert.type]} "${fenceName}"`;
  const when = showTime(Date.parse(alert.timestamp), timeZone);
  const lines = [
    `${alert.late ? 'Late report: ' : ''}${subject} on ${when}${measures(alert)}.`,
    `https://www.openstreetmap.org/?mlat=${alert.latitude.toFixed(5)}&mlon=${alert.longitude.toFixed(5)}`,
  ];
  if (heldBack) {
    const alerts = heldBack.count === 1 ? '1 more alert was' : `${heldBack.count} more alerts were`;
    lines.push(`${alerts} held back since ${showTime(Date.parse(heldBack.since), timeZone)}.`);
  }
  if (cappedUntilMs !== undefined) {
    lines.push(`Hourly cap reached: no more messages until ${showTime(cappedUntilMs, timeZone)}.`);
  }
  return {
    id,
    subject: alert.late ? `Late report: ${subject}` : subject,
    text: lines.join('\n'),
    data: { ...alert, heldBack },
  };
}

export function trialMessage(id: string, nowMs: number, timeZone: string): Message {
  return {
    id,
    subject: 'A test from Fenceline',
    text: `This is a test from Fenceline, sent on ${showTime(nowMs, timeZone)}.`,
    data: { id, type: 'test', timestamp: new Date(nowMs).toISOString() },
  };
}

/** Others' text on one line, with nothing in it that could start a header or reverse what follows. */
export function plain(text: string, length = NAME_LENGTH): string {
  const characters = [...text.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ').trim()];
  return characters.length > length ? `${characters.slice(0, length - 3).join('')}...` : characters.join('');
}

function measures({ distanceMeters, thresholdMeters, center, speed, type }: Alert): string {
  let text = '';
  if (distanceMeters !== undefined) {
    text += `, ${Math.round(distanceMeters)} m from the ${center ? 'centre' : 'route'}`;
    if (thresholdMeters !== undefined) text += ` (limit ${thresholdMeters} m)`;
  }
  if (speed !== undefined && type !== 'silent') text += `, at ${Math.round(speed)} km/h`;
  return text;
}

function showTime(timeMs: number, zone: string): string {
  return DateTime.fromMillis(timeMs, { zone, locale: 'en-US' }).toFormat("d LLL yyyy 'at' HH:mm ZZZZ");
}
