import type { EntriesReader, EntriesWriter } from '../stream/entries.ts';
import type { Vehicle, VehicleNotes } from '../vehicles/vehicle.ts';
import { type FenceMark, Stay } from './stay.ts';

// The second part of a vehicle's saved row. Most stays are an open visit and nothing more, so a visit is saved as
// numbers. All else follows as JSON, by name, and so a new rule or note changes no format.

type StayDetails = Partial<Pick<Stay, 'pending' | 'switchedAtMs' | 'states' | 'gaps' | 'withheld'>>;

interface Details {
  notes?: VehicleNotes;
  /** By the stay's place in the vehicle's list. */
  stays?: Record<number, StayDetails>;
}

const [CLOSED, OPEN, OPEN_FROM_THE_FIRST] = [0, 1, 2];

export function writeStays(out: EntriesWriter, { stays, notes }: Vehicle<FenceMark>): void {
  let details: Details | undefined = notes && { notes };
  out.count(stays?.length ?? 0);
  for (let place = 0; stays && place < stays.length; place++) {
    const stay = stays[place];
    out.number(stay.fence.version);
    out.count(stay.isOpen ? (stay.initial ? OPEN_FROM_THE_FIRST : OPEN) : CLOSED);
    if (stay.isOpen) {
      out.number(stay.startMs);
      out.number(stay.latitude);
      out.number(stay.longitude);
      out.count(stay.cause);
    }
    const { pending, switchedAtMs, states, gaps, withheld } = stay;
    if (!pending && switchedAtMs === 0 && !states && !gaps && !withheld) continue;
    details ??= {};
    details.stays ??= {};
    details.stays[place] = { pending, switchedAtMs, states, gaps, withheld };
  }
  out.sizedText(details ? JSON.stringify(details) : '');
}

export function readStays(
  input: EntriesReader,
  vehicle: Vehicle<FenceMark>,
  markOf: (version: number) => FenceMark,
): void {
  const stays: Stay<FenceMark>[] = [];
  for (let left = input.count(); left > 0; left--) {
    const stay = new Stay(markOf(input.number()));
    stays.push(stay);
    const visit = input.count();
    if (visit === CLOSED) continue;
    stay.isOpen = true;
    stay.initial = visit === OPEN_FROM_THE_FIRST;
    stay.startMs = input.number();
    stay.latitude = input.number();
    stay.longitude = input.number();
    stay.cause = input.count();
  }
  const text = input.sizedText();
  // JSON writes an unknown number as null.
  const details: Details | undefined = text
    ? JSON.parse(text, (_name, value) => value ?? Number.NaN)
    : undefined;
  if (details?.stays) for (const [place, stay] of stays.entries()) Object.assign(stay, details.stays[place]);
  vehicle.notes = details?.notes;
  vehicle.stays = stays.length > 0 ? stays : undefined;
}
