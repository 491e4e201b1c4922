import { readdirSync, readFileSync } from 'node:fs';

/** These figures come from /proc. */
export const canReadUsage = process.platform === 'linux';

export function usageOf({ pid }: { pid: number }) {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const mebibytes = (name: string) => Number(status.match(`${name}:\\s+(\\d+) kB`)[1]) / 1024;
  return {
    residentMebibytes: mebibytes('VmRSS'),
    peakMebibytes: mebibytes('VmHWM'),
    handles: readdirSync(`/proc/${pid}/fd`).length,
  };
}
