import { InvalidArgumentError, Option } from 'commander';

const DEFAULT_VEHICLES = 100;
const MAX_VEHICLES = 200_000;
const MAX_DURATION_MS = 366 * 86_400_000;
const UNITS_MS: Record<string, number> = { '': 1000, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export interface FleetChoices {
  vehicles: number;
  seed: number;
}

export function fleetOptions(): Option[] {
  return [
    new Option('--vehicles <count>', 'buses, vans, cars and couriers')
      .argParser(wholeNumber(1, MAX_VEHICLES))
      .default(DEFAULT_VEHICLES)
      .env('FENCELINE_VEHICLES'),
    new Option('--seed <number>', 'another seed gives other trips')
      .argParser(wholeNumber(0, 2 ** 31 - 1))
      .default(1)
      .env('FENCELINE_SEED'),
  ];
}

/** Reads a length of time, such as 90, 90s, 15m, 2h or 1d, as milliseconds. */
export function duration(leastMs: number): (text: string) => number {
  return (text) => {
    const [, amount, unit] = /^(\d*\.?\d+) ?([smhd]?)$/.exec(text.toLowerCase()) ?? [];
    const ms = Math.round(Number(amount) * UNITS_MS[unit]);
    if (ms >= leastMs && ms <= MAX_DURATION_MS) return ms;
    throw new InvalidArgumentError(
      `Give a time such as 30s, 15m, 2h or 1d, from ${leastMs / 1000}s to 366d.`,
    );
  };
}

function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    const value = /^\d+$|^\d{1,3}(,\d{3})+$/.test(text) ? Number(text.replaceAll(',', '')) : Number.NaN;
    if (value >= least && value <= most) return value;
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}
