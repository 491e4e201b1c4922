import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { zipSync } from 'fflate';
import { writeXlsx } from 'hucre/xlsx';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { FENCELINE } from './fenceline.ts';
import { type BenchSetup, perSecond, report, timeMs, whole } from './setup.ts';

const POSITIONS = 300_000;
const HEADER = ['vehicle', 'timestamp', 'latitude', 'longitude'];
/** The command prints its peak memory as it ends. */
const PEAK_PROBE =
  'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';

type Row = [vehicle: string, time: Date, latitude: number, longitude: number];

const WRITERS: Record<string, (rows: Row[]) => string | Uint8Array | Promise<Uint8Array>> = {
  CSV: csv,
  'zipped CSV': (rows) => zipSync({ 'day.csv': Buffer.from(csv(rows)) }, { level: 1 }),
  Parquet(rows) {
    const types = ['STRING', 'TIMESTAMP', 'DOUBLE', 'DOUBLE'] as const;
    const columnData = HEADER.map((name, column) => ({
      name,
      type: types[column],
      data: rows.map((row) => row[column]),
    }));
    return new Uint8Array(parquetWriteBuffer({ columnData }));
  },
  XLSX: (rows) => writeXlsx({ sheets: [{ name: 'Day', rows: [HEADER, ...rows] }] }),
  NMEA: (rows) => rows.map(sentence).join(''),
  'KML track'(rows) {
    const times = rows.map(([, time]) => `<when>${time.toISOString()}</when>\n`);
    const places = rows.map(
      ([, , latitude, longitude]) => `<gx:coord>${longitude} ${latitude} 0</gx:coord>\n`,
    );
    return `<kml><Placemark><gx:Track>${times.join('')}${places.join('')}</gx:Track></Placemark></kml>`;
  },
  "Google's location history"(rows) {
    const locations = rows.map(([, timestamp, latitude, longitude]) => ({
      latitudeE7: Math.round(latitude * 1e7),
      longitudeE7: Math.round(longitude * 1e7),
      timestamp,
    }));
    return JSON.stringify({ locations });
  },
};

/** The whole of `send --dry-run`, which reads, checks and sorts a file, on one track in each format. */
export async function benchFiles({ scale }: BenchSetup): Promise<void> {
  const rows = Array.from({ length: Math.ceil(POSITIONS * scale) }, (_, second): Row => {
    const [north, east] = [Math.sin(second / 500), Math.cos(second / 700)].map((share) =>
      Math.round(share * 5e4),
    );
    return ['van', new Date(Date.UTC(2026, 0) + second * 1000), (47.1e6 + north) / 1e6, (9.2e6 + east) / 1e6];
  });
  const folder = mkdtempSync(join(tmpdir(), 'fenceline-bench-'));
  const file = join(folder, 'day');
  try {
    for (const [name, write] of Object.entries(WRITERS)) {
      writeFileSync(file, await write(rows));
      let stderr = '';
      const elapsedMs = await timeMs(async () => {
        const args = ['--import', PEAK_PROBE, FENCELINE, 'send', file, '--dry-run'];
        ({ stderr } = await promisify(execFile)(process.execPath, args));
      });
      if (!stderr.includes(`Read ${whole(rows.length)} positions`)) throw new Error(stderr);
      const peakMiB = Number(/peak (\d+)/.exec(stderr)?.[1]) / 1024;
      report(
        `Reading ${whole(rows.length)} positions from ${name}`,
        `${whole(perSecond(rows.length, elapsedMs))} positions/s, at most ${whole(peakMiB)} MiB of memory`,
      );
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function csv(rows: Row[]): string {
  return [HEADER, ...rows.map(([vehicle, time, ...place]) => [vehicle, time.toISOString(), ...place])].join(
    '\n',
  );
}

function sentence([, time, latitude, longitude]: Row): string {
  const inMinutes = (degrees: number): string => (Math.floor(degrees) * 100 + (degrees % 1) * 60).toFixed(4);
  const [year, month, day, ...clock] = time.toISOString().slice(2, 19).split(/\D/);
  const place = `${inMinutes(latitude)},N,00${inMinutes(longitude)},E`;
  const body = `GPRMC,${clock.join('')},A,${place},,,${day}${month}${year},,`;
  const checksum = Buffer.from(body).reduce((sum, byte) => sum ^ byte);
  return `$${body}*${checksum.toString(16).padStart(2, '0')}\r\n`;
}
