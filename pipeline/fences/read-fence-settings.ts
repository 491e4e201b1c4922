import { Refusal } from '../../schemas/refusal.ts';
import { plainName } from '../text/field-names.ts';
import type { FenceLayout } from '../text/layouts/fences.ts';
import { idFault, isBlank, isObject, type JsonObject, show, toNumber } from '../text/values.ts';
import { readPeriods } from './read-periods.ts';
import { type Meaning, meaningOf, type Setting, unitsOf } from './setting-names.ts';
import { readList, readSettingValue, unitNames, withJsonParsed } from './setting-values.ts';

/** A column with its cell, or a property with its value. */
export type Field = [name: string, value: unknown];

export interface SettingOptions {
  /** Columns and properties that are the user's own data, whatever they are called. */
  plainFields?: readonly string[];
  /** Whether to treat every fence as if it had no id. */
  ignoresIds?: boolean;
  /** Told of what looks like a setting and is not read as one. */
  warn?(warning: string): void;
}

export interface Subject {
  /** A polygon has no radius, and a tether calls its radius `distance`. */
  shape: 'polygon' | 'with-radius' | 'tether' | 'none';
  /** That of the whole file, if it is known. */
  layout?: FenceLayout;
}

/** The refusal of one column or property, which the user may not have meant for us. */
export class FieldRefusal extends Refusal {}

/**
 * Reads a fence's settings from the fields of a row, a placemark or a Feature, and adds them to `settings`. Those
 * that it holds already stay. Returns the fields that are not settings.
 */
export function readSettings(
  settings: JsonObject,
  fields: Field[],
  subject: Subject,
  options: SettingOptions,
): Field[] {
  return new SettingsReader(settings, fields, subject, options).read();
}

export function isPlainField(name: string, { plainFields }: SettingOptions): boolean {
  return (
    plainFields?.some((plain) => [name, name.split('.')[0]].map(plainName).includes(plainName(plain))) ??
    false
  );
}

/** The value of the field at a path such as `attributes.speedLimit`. */
export function valueAt(fields: Field[], path: string): unknown {
  const [name, ...rest] = path.split('.');
  const value = fields.find(([found]) => plainName(found) === plainName(name))?.[1];
  if (rest.length === 0) return value;
  const inner = withJsonParsed(name, value);
  return isObject(inner) ? valueAt(Object.entries(inner), rest.join('.')) : undefined;
}

class SettingsReader {
  readonly #settings: JsonObject;
  readonly #fields: Field[];
  readonly #subject: Subject;
  readonly #options: SettingOptions;
  /** Which field gave each setting. */
  readonly #sources = new Map<string, string>();
  readonly #recipients: JsonObject[] = [];
  readonly #layouts = new Set<FenceLayout>();

  constructor(settings: JsonObject, fields: Field[], subject: Subject, options: SettingOptions) {
    this.#settings = settings;
    this.#fields = fields;
    this.#subject = subject;
    this.#options = options;
    if (subject.layout) this.#layouts.add(subject.layout);
  }

  read(): Field[] {
    const others = this.#fields.filter(
      ([name, value]) => !this.#use(name, value, () => this.#readField(name, value)),
    );
    for (const layout of this.#layouts) this.#readLayout(layout);
    if (this.#recipients.length > 0)
      this.#settings.notify = [this.#settings.notify ?? [], this.#recipients].flat();
    return others;
  }

  /** Runs `read` unless the field is empty or plain. Tells whether the field became a setting. */
  #use(name: string, value: unknown, read: () => boolean): boolean {
    if (isBlank(typeof value === 'string' ? value.trim() : value) || isPlainField(name, this.#options))
      return false;
    try {
      return read();
    } catch (error) {
      throw error instanceof Refusal ? new FieldRefusal(error.kind, error.message, name) : error;
    }
  }

  #readField(name: string, value: unknown): boolean {
    const { setting, factor, channel, layout, resembles } = this.#meaningOf(name);
    if (layout) this.#layouts.add(layout);
    if (resembles) return this.#passOver(name, `it looks like ${resembles}`);
    if (channel) {
      // A URL may hold a comma.
      const addresses = channel === 'webhook' ? [value] : readList(name, value);
      for (const address of addresses) this.#recipients.push({ [channel]: address });
      return true;
    }
    // Map programs add an `ID` or `Id` of their own, which is often the same for every Feature.
    if (!setting || (setting === 'id' && name !== 'id')) return false;
    return this.#readSetting(setting, name, value, factor);
  }

  #readSetting(setting: Setting, name: string, value: unknown, statedFactor?: number): boolean {
    if (this.#settings[setting] !== undefined) {
      const source = this.#sources.get(setting);
      return (
        source !== undefined &&
        setting !== 'name' &&
        this.#passOver(name, `${show(source)} sets ${setting} already`)
      );
    }
    const reason = this.#whyNoSetting(setting, value);
    if (reason) return this.#passOver(name, reason);
    const units = unitsOf(setting);
    const factor = units && this.#factorFor(setting, name, statedFactor);
    // A bare radius is in metres in every layout that we know. A bare speed limit may be in mph, or a dwell in minutes.
    if (units && factor === undefined && setting !== 'radiusMeters' && !/\d\s*[a-z]/i.test(String(value)))
      return this.#passOver(name, `it states no unit. Add one of ${unitNames(units)}, or name it ${setting}`);
    const reading = readSettingValue(setting, name, value, factor);
    if ((setting === 'vehicles' || setting === 'tags') && (reading as string[]).length === 0)
      this.#options.warn?.(`${show(name)} is an empty list, which matches no vehicle.`);
    else if (setting === 'tags' && name !== setting)
      this.#options.warn?.(
        `${show(name)} is read as tags: the fence applies only to vehicles that have one of them.`,
      );
    this.#settings[setting] = reading;
    this.#sources.set(setting, name);
    return true;
  }

  /** These cases are common in data that was never meant for us, and none of them changes an alert. */
  #whyNoSetting(setting: Setting, value: unknown): string | undefined {
    if (setting === 'radiusMeters' && this.#subject.shape === 'polygon') return 'a polygon has no radius';
    if (setting === 'tags' && isObject(value))
      return "it is an object, as in OpenStreetMap, and not a list of vehicles' tags";
    // Text such as `route=7` was meant for us, and is refused: the fence would apply to too many.
    if ((setting === 'where' || setting === 'around') && !isObject(value) && !/[{=<>]/.test(String(value)))
      return 'it is not a JSON object';
    if (setting === 'maxAgeSeconds' && this.#subject.shape !== 'none') return 'the fence does not move';
    if (setting === 'name' && typeof value === 'object') return 'a name is text';
    const fault = setting === 'id' ? idFault(value) : undefined;
    return fault && `it ${fault}`;
  }

  /** The unit is in the field's name, or else in a field beside it, such as `radius_unit` or `unit`. */
  #factorFor(setting: Setting, name: string, statedFactor: number | undefined): number | undefined {
    const unitField = (of: Meaning['unitOf']): Field | undefined =>
      this.#fields.find(
        ([other, unit]) =>
          this.#meaningOf(other).unitOf === of && !isBlank(unit) && !isPlainField(other, this.#options),
      );
    const own = unitField(setting);
    const [unitName, unit] = own ?? (statedFactor === undefined ? unitField('any') : undefined) ?? [];
    if (unitName === undefined) return statedFactor;
    const factor = unitsOf(setting)?.get(plainName(String(unit)));
    if (own && (factor === undefined || factor !== (statedFactor ?? factor)))
      throw new Refusal('invalid', `${unitName} is ${show(unit)}, which cannot be the unit of ${name}`);
    // A bare `unit` may be part of an address.
    if (factor === undefined)
      this.#options.warn?.(`${show(unitName)} holds no unit that ${show(name)} can have.`);
    return factor;
  }

  #readLayout({ settings, zeroIsUnset, unsupported = {}, periods }: FenceLayout): void {
    const use = (path: string, read: (value: unknown) => boolean): void => {
      const value = isPlainField(path, this.#options) ? undefined : valueAt(this.#fields, path);
      if (!(zeroIsUnset && toNumber(value) === 0)) this.#use(path, value, () => read(value));
    };
    for (const [path, effect] of Object.entries(unsupported)) {
      use(path, (value) => {
        // A database exports a missing number as NULL or \N.
        if (Number.isNaN(toNumber(value))) return false;
        throw new Refusal('invalid', `${path} ${effect}, and without that it would raise false alerts`);
      });
    }
    for (const [ours, path] of Object.entries(settings)) {
      const { setting, factor } = meaningOf(ours);
      if (setting && !(setting === 'id' && this.#options.ignoresIds))
        use(path, (value) => this.#readSetting(setting, path, value, factor));
    }
    if (periods) {
      use(periods, (value) => {
        for (const [setting, found] of Object.entries(readPeriods(periods, value)))
          this.#readSetting(setting as Setting, periods, found);
        return true;
      });
    }
  }

  #meaningOf(name: string): Meaning {
    return meaningOf(this.#subject.shape === 'tether' ? name.replace(/^distance/i, 'radius') : name);
  }

  #passOver(name: string, reason: string): false {
    this.#options.warn?.(`${show(name)} is not read as a setting: ${reason}.`);
    return false;
  }
}
