import { LIMITS } from '../../schemas/limits.ts';
import { PositionRow, type SignOfLife } from '../stream/blocks/position-block.ts';
import { type Axis, type ConvertPlace, NO_FIX, placeFault, toDegrees } from '../text/coordinates.ts';
import { FIELD, KMH_PER, MEASURES, SPEED, type SpeedUnit, spellingOf } from '../text/field-names.ts';
import type { PositionLayout } from '../text/layouts/positions.ts';
import type { DateOrder } from '../text/spelled-time.ts';
import { isBlank, type JsonObject, show, toNumber, userDataLimits } from '../text/values.ts';
import { attributesText, type Entry, statedAttributes } from './attributes.ts';
import { type FieldPlan, FoundFields, type Part } from './field-plan.ts';
import { readHemisphere, readMeasure, readValidity } from './field-values.ts';
import { joinDateAndTime, positionTime } from './position-time.ts';

export interface CheckOptions {
  receivedAtMs: number;
  timeZone: string;
  dateOrder?: DateOrder;
  /** The unit of a speed that states none. By default it is that of a known layout, or else km/h. */
  speedUnit?: SpeedUnit;
  convertPlace?: ConvertPlace;
  /** False saves the work of gathering attributes. */
  keepsAttributes?: boolean;
  /** Is told of each value in a field of ours that could not be read. */
  onUnread?(name: string, value: unknown): void;
  /** Is told of a coordinate with no sign or hemisphere, in a record that gives the other's hemisphere. */
  onUnsigned?(axis: Axis): void;
}

/** Turns the fields that were found in a record into a row. Each step gives the reason for refusing it, if there is one. */
export class PositionCheck {
  readonly found = new FoundFields();
  readonly row = new PositionRow();
  readonly #unread: Entry[] = [];

  /** Fills all of `row` but its vehicle. A default time of NaN demands that the record state one. */
  run(
    plan: FieldPlan,
    record: object,
    options: CheckOptions,
    defaultTimeMs: number,
    isLayoutFixed: boolean,
  ): string | undefined {
    const { row } = this;
    const { layout } = plan;
    if (this.#unread.length > 0) this.#unread.length = 0;
    row.receivedAtMs = options.receivedAtMs;
    const kind = layout?.kinds && (record as JsonObject)[layout.kinds.field];
    // A record that only looks like a known layout, and names a kind that the layout does not have, is somebody's own.
    const isOtherKind =
      kind !== undefined &&
      kind !== layout?.kinds?.position &&
      (isLayoutFixed || signOfKind(layout as PositionLayout, kind) !== undefined);
    if (layout && isOtherKind) {
      row.signOfLife = signOfKind(layout, kind);
      if (!row.signOfLife) return `${show(kind)} is not a kind of message that we read from ${layout.name}`;
      this.found.values.fill(undefined);
    } else {
      if (layout?.unavailable) this.#dropUnavailable(layout.unavailable);
      row.signOfLife = this.#signOfLife(options);
    }
    const fault = this.#readPlace(options) ?? this.#readTime(options, layout, defaultTimeMs);
    if (fault !== undefined) return fault;
    this.#readMeasures(options, layout);
    this.#readDeviceTime(options);
    row.attributes = '';
    return isOtherKind || options.keepsAttributes === false
      ? undefined
      : this.#readAttributes(plan, record, options);
  }

  #dropUnavailable(unavailable: Record<string, number>): void {
    const { values } = this.found;
    for (const name in unavailable) {
      const { field } = spellingOf(name);
      if (toNumber(values[field]) !== unavailable[name]) continue;
      values[field] = undefined;
      if (field <= FIELD.longitude) values[FIELD.valid] = false;
    }
  }

  #signOfLife(options: CheckOptions): SignOfLife | undefined {
    const { values } = this.found;
    const isValid = values[FIELD.valid] === undefined || readValidity(values[FIELD.valid]);
    if (isValid === undefined) this.#setAside(FIELD.valid, options);
    const stated = values[FIELD.signOfLife];
    if (isValid === false || stated === 'fault') return 'fault';
    if (stated !== 'heartbeat')
      return isBlank(stated) ? undefined : this.#setAside(FIELD.signOfLife, options);
    return isBlank(values[FIELD.latitude]) && isBlank(values[FIELD.longitude]) ? stated : undefined;
  }

  #readPlace(options: CheckOptions): string | undefined {
    const { row } = this;
    const { values } = this.found;
    if (row.signOfLife) {
      row.latitude = row.longitude = Number.NaN;
      return undefined;
    }
    if (values[FIELD.northSouth] !== undefined || values[FIELD.eastWest] !== undefined) {
      const fault =
        this.#applyHemisphere('latitude', FIELD.northSouth, options) ??
        this.#applyHemisphere('longitude', FIELD.eastWest, options);
      if (fault !== undefined) return fault;
    }
    if (options.convertPlace) {
      const converted = options.convertPlace(values[FIELD.longitude], values[FIELD.latitude]);
      [values[FIELD.longitude], values[FIELD.latitude]] = converted;
    }
    const latitude = toDegrees(values[FIELD.latitude], 'latitude');
    const longitude = toDegrees(values[FIELD.longitude], 'longitude');
    if (!(Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180)) {
      return placeFault(values[FIELD.latitude], values[FIELD.longitude]);
    }
    if (latitude === 0 && longitude === 0) return NO_FIX;
    // Adding zero turns -0 into 0, so that one place has one id.
    row.latitude = latitude + 0;
    row.longitude = longitude + 0;
    return undefined;
  }

  #applyHemisphere(axis: Axis, field: number, options: CheckOptions): string | undefined {
    const { values } = this.found;
    const degrees = toDegrees(values[FIELD[axis]], axis);
    if (Number.isNaN(degrees)) return undefined;
    if (isBlank(values[field])) {
      if (degrees > 0 && !(isBlank(values[FIELD.northSouth]) && isBlank(values[FIELD.eastWest]))) {
        options.onUnsigned?.(axis);
      }
      return undefined;
    }
    const sign = readHemisphere(values[field], axis);
    if (sign === undefined) return this.#setAside(field, options);
    if (sign > 0 && degrees < 0) return `${axis} is ${degrees}, but its hemisphere is ${show(values[field])}`;
    values[FIELD[axis]] = sign * Math.abs(degrees);
    return undefined;
  }

  #readTime(
    options: CheckOptions,
    layout: PositionLayout | undefined,
    defaultMs: number,
  ): string | undefined {
    const { values, parts } = this.found;
    const stamp = values[FIELD.timestamp];
    const given = values[FIELD.date] === undefined ? stamp : joinDateAndTime(values[FIELD.date], stamp);
    const zone = stamp !== undefined && parts[FIELD.timestamp]?.spelling.isUtc ? 'UTC' : options.timeZone;
    let time = isBlank(given) ? defaultMs : positionTime(given, zone, options.dateOrder ?? layout?.dateOrder);
    if (typeof time === 'number' && time > options.receivedAtMs + LIMITS.clockAheadMs) {
      const ahead = `is over ${LIMITS.clockAheadMs / 60_000} minutes in the future`;
      time = `${show(given ?? time)} ${ahead}: check the device's clock and time zone`;
    }
    // A tracker with no fix often has no right time either, and its alarm must still count.
    if (typeof time === 'string' && this.row.signOfLife && !Number.isNaN(defaultMs)) {
      time = Math.min(defaultMs, options.receivedAtMs);
    }
    if (typeof time === 'string') return `timestamp ${time}`;
    if (Number.isNaN(time)) return 'timestamp is missing';
    this.row.timeMs = Math.floor(time);
    return undefined;
  }

  #readDeviceTime(options: CheckOptions): void {
    const given = this.found.values[FIELD.deviceTime];
    this.row.deviceTimeMs = Number.NaN;
    if (given === undefined) return;
    const time = positionTime(given, options.timeZone, options.dateOrder);
    if (typeof time === 'number') this.row.deviceTimeMs = Math.floor(time);
    else this.#setAside(FIELD.deviceTime, options);
  }

  #readMeasures(options: CheckOptions, layout: PositionLayout | undefined): void {
    const { values, parts } = this.found;
    for (const measure of MEASURES) {
      const value = values[measure.field];
      let number: number | undefined = Number.NaN;
      if (value !== undefined && !this.row.signOfLife) {
        const { spelling, isMapped } = parts[measure.field] as Part;
        const unit = measure === SPEED && (options.speedUnit ?? (!isMapped && layout?.speedUnit));
        const factor = spelling.factor ?? (unit ? KMH_PER[unit] : 1);
        number = readMeasure(
          measure,
          withoutThousands(value, values[FIELD.latitude]),
          values[measure.unitField],
          factor,
        );
        if (number === undefined) {
          this.#setAside(measure.field, options);
          this.#setAside(measure.unitField, options);
        }
      }
      this.row[measure.column] = number ?? Number.NaN;
    }
  }

  #readAttributes(plan: FieldPlan, record: object, options: CheckOptions): string | undefined {
    const given = this.found.values[FIELD.attributes];
    const stated = given === undefined ? undefined : statedAttributes(given, plan.isRow);
    if (!stated) this.#setAside(FIELD.attributes, options);
    const text = attributesText(plan, record, stated, this.#unread);
    if (text === undefined) return `attributes ${userDataLimits(LIMITS.attributesBytes)}`;
    this.row.attributes = text;
    return undefined;
  }

  /** Keeps a value that cannot be read as an attribute. It costs the position nothing, so there is no fault to give. */
  #setAside(field: number, { onUnread }: CheckOptions): undefined {
    const value = this.found.values[field];
    if (isBlank(value)) return;
    const { name } = this.found.parts[field] as Part;
    this.#unread.push([name, value]);
    onUnread?.(name, value);
  }
}

function signOfKind({ kinds }: PositionLayout, kind: unknown): SignOfLife | undefined {
  return (['heartbeat', 'fault'] as const).find((sign) => kinds?.signsOfLife[sign].includes(kind as string));
}

/** A comma parts the thousands, as in `1,200 m`, if the record's own latitude shows that its decimals have a point. */
function withoutThousands(value: unknown, latitude: unknown): unknown {
  if (typeof value !== 'string' || !/^[1-9]\d{0,2}(,\d{3})+(?![\d,])/.test(value)) return value;
  return String(latitude).includes('.') ? value.replaceAll(',', '') : value;
}
