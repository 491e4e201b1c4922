import GPS, { type NMEA } from 'gps';
import { Refusal } from '../../schemas/refusal.ts';
import { DAY_MS } from '../text/day.ts';
import { Unreadable } from '../text/json-text.ts';
import type { JsonObject } from '../text/values.ts';
import { type Batch, FILE_LIMITS } from './batch.ts';
import { type InputFile, textOf } from './input-file.ts';
import { wholeLines } from './text-chunks.ts';

const SENTENCE = /(\$[A-Z]{2}(?:RMC|GGA|GLL|GNS|ZDA),[^*$]*)(\*[\dA-F]{2})?/i;
const RMC_WITH_DATE = /^([^,]*,){9}\d{6}/;
const NO_DATE = 'its NMEA sentences give times of day and no date, which only RMC and ZDA sentences have';

/** What a receiver says of one moment, in one sentence or several. */
interface Fix {
  line: number;
  /** Since midnight, UTC. */
  clockMs: number;
  dayMs?: number;
  /** Whether the receiver has had a fix by now. */
  hasHadFix?: boolean;
  fields: JsonObject;
}

/** One position for each moment of an NMEA 0183 log. */
export async function* readNmea(file: InputFile): AsyncIterable<Batch> {
  const fixes: Fix[] = [];
  let lastTimeMs: number | undefined;
  let line = 0;
  const take = (count: number, batch: Batch): Batch => {
    // Fixes before the first date wait for it.
    const dated = lastTimeMs === undefined ? fixes.find(({ dayMs }) => dayMs !== undefined) : undefined;
    if (dated) lastTimeMs = (dated.dayMs as number) + dated.clockMs;
    if (lastTimeMs === undefined) return batch;
    for (const { line, clockMs, dayMs, fields } of fixes.splice(0, count)) {
      const nearestDayMs: number = Math.round((lastTimeMs - clockMs) / DAY_MS) * DAY_MS;
      lastTimeMs = (dayMs ?? nearestDayMs) + clockMs;
      if (fields.valid === undefined) continue;
      batch.records.push({ timestamp: new Date(lastTimeMs).toISOString(), ...fields });
      batch.numbers.push(line);
    }
    return batch;
  };
  const newBatch = (): Batch => ({ records: [], numbers: [], unit: 'line', isTrack: true });
  for await (const chunk of wholeLines(textOf({ ...file, encoding: 'latin1' }))) {
    const batch = newBatch();
    for (const text of chunk.slice(0, -1).split('\n')) {
      line++;
      const sentence = parse(text);
      if (sentence instanceof Unreadable) {
        batch.records.push(sentence);
        batch.numbers.push(line);
      } else if (sentence) addSentence(fixes, sentence, line);
    }
    // The last fix may go on in the next chunk.
    yield take(fixes.length - 1, batch);
    if (fixes.length > FILE_LIMITS.rowsToProveDateOrder) break;
  }
  yield take(fixes.length, newBatch());
  if (fixes.length > 0) throw new Refusal('invalid', NO_DATE);
}

function parse(line: string): NMEA | Unreadable | undefined {
  const [, body, checksum] = SENTENCE.exec(line.trim()) ?? [];
  if (!body) return undefined;
  try {
    // The checksum is optional, but the library demands one.
    const sentence = GPS.Parse(body + (checksum ?? '*00'));
    if (!sentence) return undefined;
    if (checksum && !sentence.valid) return new Unreadable(line, 'its checksum is wrong');
    // The library counts digits from the left, so it would take 10°12′ with no leading zero for 101°2′.
    const hasPlace = 'lat' in sentence && sentence.lat !== null && sentence.lat !== 0;
    if (!hasPlace || /,\d{4}(\.\d*)?,[NS],\d{5}(\.\d*)?,[EW],/.test(body)) return sentence;
    return new Unreadable(line, 'its place must be written as ddmm.mm,N,dddmm.mm,E');
  } catch {
    return new Unreadable(line, 'it is not a whole NMEA sentence');
  }
}

function addSentence(fixes: Fix[], sentence: NMEA, line: number): void {
  const timeMs = 'time' in sentence ? (sentence.time?.getTime() ?? Number.NaN) : Number.NaN;
  if (Number.isNaN(timeMs)) return;
  const clockMs = timeMs % DAY_MS;
  const { valid, ...fields } = fieldsOf(sentence);
  // Until its first fix, a receiver's clock is wrong too.
  if (valid === false && !fixes.at(-1)?.hasHadFix) return;
  if (fixes.at(-1)?.clockMs !== clockMs)
    fixes.push({ line, clockMs, fields: {}, hasHadFix: fixes.at(-1)?.hasHadFix });
  const fix = fixes[fixes.length - 1];
  fix.hasHadFix ||= valid === true;
  // The library gives today's date to a sentence that has none.
  const hasDate =
    sentence.type === 'RMC' ? valid && RMC_WITH_DATE.test(sentence.raw) : sentence.type === 'ZDA';
  if (hasDate) fix.dayMs = timeMs - clockMs;
  if (valid !== undefined) Object.assign(fix.fields, fields, { valid: valid && fix.fields.valid !== false });
}

function fieldsOf(sentence: NMEA): JsonObject {
  if (!('lat' in sentence)) return {};
  const place = { latitude: sentence.lat, longitude: sentence.lon };
  switch (sentence.type) {
    case 'RMC':
      return {
        ...place,
        valid: sentence.status === 'active',
        speedKmh: sentence.speed,
        heading: sentence.track,
      };
    case 'GGA': {
      const { quality, alt: altitude, satellites, hdop } = sentence;
      return { ...place, valid: quality !== null, altitude, satellites, hdop };
    }
    case 'GLL':
      return { ...place, valid: sentence.status !== 'void' };
    default:
      return { ...place, valid: sentence.lat !== null && !/,[EW],N+,/.test(sentence.raw) };
  }
}
