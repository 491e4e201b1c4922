import { CHANNELS, type Channel } from '../../schemas/delivery.ts';
import { Fence } from '../../schemas/fence.ts';
import { MAX_NAME_LENGTH, plainName, SPEED_UNITS, type Units, units } from '../text/field-names.ts';
import { type FenceLayout, RECORD_LAYOUTS } from '../text/layouts/fences.ts';
import { memoize } from '../text/memoize.ts';

export type Setting = keyof typeof Fence.properties;

/** What the name of a column or property says about its value. For most names, nothing. */
export interface Meaning {
  setting?: Setting;
  /** The size of the unit that the name states: 1,000 for `radius_km`. */
  factor?: number;
  /** `notify_sms` holds the addresses of this channel. */
  channel?: Channel;
  /** `radius_unit` holds the unit of this setting, and `unit` that of any. */
  unitOf?: Setting | 'any';
  layout?: FenceLayout;
  /** The name is not ours, but whoever wrote it may have meant this. */
  resembles?: string;
}

/** A setting's name ends in its unit, as `dwellSeconds` does. That ending says which other units it can be given in. */
const UNITS_BY_ENDING = {
  Meters: units({
    'm meter meters metre metres': 1,
    'km kms kilometer kilometers kilometre kilometres': 1000,
    'ft foot feet': 0.3048,
    'yd yds yard yards': 0.9144,
    'mi mile miles': 1609.344,
    'nm nmi nauticalmiles': 1852,
  }),
  Seconds: units({
    ms: 0.001,
    's sec secs second seconds': 1,
    'min mins minute minutes': 60,
    'h hr hrs hour hours': 3600,
    'day days': 86_400,
  }),
  Kmh: SPEED_UNITS,
};

/** A city's parks have an `owner` and a `geometry` column of their own, which say nothing about a fence. */
const NOT_SETTINGS = ['owner', 'geometry', 'properties'];

/** Other words for our settings. They are too vague to be read, but not to be mentioned. */
const RESEMBLANCES: [RegExp, string][] = [
  [/radius|^(rad|diameter|buffer)(m|km|ft|meters)?$/, 'radiusMeters'],
  [/^(vehicle|device)s?(ids?|list)?$/, 'vehicles'],
  [/^(tag|taglist|vehicletags?)$/, 'tags'],
  [/^(rules|ruletype|fencerule|keepin|keepout)$/, 'rule'],
  [/^(max|limit)speed|^speed(max|limit)/, 'speedLimitKmh'],
  [/^(dwell|loiter)/, 'dwellSeconds'],
  [/^(valid|active)from$|^starts?(date|time|on)$/, 'startsAt'],
  [/^expir|^(valid|active)(to|until|till)$|^ends?(date|time|on)$/, 'endsAt'],
  [/^hemisphere$/, 'the sign of a coordinate, which is read only from the columns N/S and E/W'],
  [/^notif|^webhook/, 'notify_sms, notify_email or notify_webhook'],
  [
    /^(vertex|point|path)(index|order|seq|sequence)$/,
    'the order of points in one shape, which must be given as WKT',
  ],
];

/** Shorter words are one letter away from many others, as `rule` is from `role`. */
const MIN_LENGTH_FOR_TYPOS = 6;
const MEANINGS = new Map<string, Meaning>([
  ['unit', { unitOf: 'any' }],
  ['units', { unitOf: 'any' }],
]);
const UNITS = new Map<Setting, Units>();

for (const setting of Object.keys(Fence.properties) as Setting[]) {
  if (NOT_SETTINGS.includes(setting)) continue;
  const [ending = '', known] = Object.entries(UNITS_BY_ENDING).find(([end]) => setting.endsWith(end)) ?? [];
  const stem = plainName(setting.slice(0, setting.length - ending.length));
  MEANINGS.set(stem, { setting });
  if (!known) continue;
  UNITS.set(setting, known);
  for (const word of ['unit', 'units', 'uom']) MEANINGS.set(stem + word, { unitOf: setting });
  for (const [unit, factor] of known)
    for (const joint of ['', 'in']) MEANINGS.set(stem + joint + unit, { setting, factor });
}
for (const channel of CHANNELS) MEANINGS.set(`notify${channel}`, { channel });
for (const layout of RECORD_LAYOUTS)
  for (const mark of layout.marks) MEANINGS.set(plainName(mark), { layout });

export const meaningOf = memoize((name): Meaning => {
  if (name.length > MAX_NAME_LENGTH) return {};
  const plain = plainName(name);
  return MEANINGS.get(plain) ?? { resembles: resemblanceOf(plain) };
}, MAX_NAME_LENGTH);

/** Undefined for a setting that is no distance, duration or speed. */
export function unitsOf(setting: Setting): Units | undefined {
  return UNITS.get(setting);
}

function resemblanceOf(plain: string): string | undefined {
  const worded = RESEMBLANCES.find(([pattern]) => pattern.test(plain));
  if (worded) return worded[1];
  for (const [known, { setting }] of MEANINGS)
    if (setting && known.length >= MIN_LENGTH_FOR_TYPOS && isOneTypoFrom(plain, known)) return setting;
  return undefined;
}

/** Whether one letter was added, left out or changed, or two were swapped. */
function isOneTypoFrom(typed: string, known: string): boolean {
  let at = 0;
  while (at < typed.length && typed[at] === known[at]) at++;
  const restsMatch = (inTyped: number, inKnown: number): boolean =>
    typed.slice(at + inTyped) === known.slice(at + inKnown);
  const isSwap = typed[at] === known[at + 1] && typed[at + 1] === known[at] && restsMatch(2, 2);
  return isSwap || restsMatch(1, 0) || restsMatch(0, 1) || restsMatch(1, 1);
}
