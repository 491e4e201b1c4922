import { LIMITS } from '../../schemas/limits.ts';
import type { Mapping } from '../../schemas/mapping.ts';
import { ANY_PARTITION, type ConnectedSource } from '../../schemas/records/position.ts';
import { type PositionBlock, PositionBlockWriter } from '../stream/blocks/position-block.ts';
import { FIELD } from '../text/field-names.ts';
import { inputText, parseJsonOrLines, Unreadable } from '../text/json-text.ts';
import type { PositionLayout } from '../text/layouts/positions.ts';
import { idFault, isBlank, isObject, type JsonObject, show } from '../text/values.ts';
import type { FieldPlan } from './field-plan.ts';
import { planForRecord } from './find-plan.ts';
import { itemsAt, listOf } from './mapping.ts';
import { type CheckOptions, PositionCheck } from './position-check.ts';

export interface PositionReaderOptions extends CheckOptions {
  mapping?: Mapping;
  /** Gives a reason to refuse a vehicle's positions. */
  admit?(vehicleId: string): string | undefined;
  defaultVehicleId?: string;
  source?: ConnectedSource;
  /** Is told the plan by which each record is read. */
  onPlan?(plan: FieldPlan): void;
}

/** What is known of a message besides its content. */
export interface Envelope {
  /** What `$key` means in a mapping. */
  key?: string | null;
  /** The time of a position that states none, in place of the time of receipt. NaN demands one. */
  timeMs?: number;
  /** Set on a record of the telemetry topic. */
  partition?: number;
  /** Set where the protocol fixes the layout. */
  layout?: PositionLayout;
}

export interface RejectedPosition {
  index: number;
  reason: string;
  input: string;
  vehicleId?: string;
  /** Set if the fault lies in who sent it: its id is `invalid`, or `forbidden` to the key. */
  idRefusal?: 'invalid' | 'forbidden';
}

// Reading is synchronous, so all readers can share one.
const check = new PositionCheck();

/**
 * Checks messages, and gathers positions and signs of life in columns. Every other input is listed in `rejected`.
 * Bad input never makes it throw.
 */
export class PositionReader {
  /** Inputs seen so far, of all three kinds. */
  count = 0;
  signsOfLife = 0;
  readonly rejected: RejectedPosition[] = [];
  readonly #options: PositionReaderOptions;
  #writer: PositionBlockWriter | undefined;
  #expectedRows: number;

  constructor(options: PositionReaderOptions, expectedRows = 1) {
    this.#expectedRows = expectedRows;
    this.#options = options;
  }

  /** One HTTP body or Kafka record: a JSON object, an array, NDJSON or GeoJSON points. */
  addText(text: string, envelope?: Envelope): void {
    const values = parseJsonOrLines(text);
    const inputs = values.length === 1 ? this.#inputsOf(values[0]) : this.#inputsOfLines(values);
    this.#expectedRows = Math.max(this.#expectedRows, Math.min(inputs.length, LIMITS.positionsPerRequest));
    const maxRejected = this.rejected.length + LIMITS.positionsPerRequest;
    for (const input of inputs) {
      if (this.rejected.length === maxRejected) {
        this.reject(`the rest was not read, after ${LIMITS.positionsPerRequest} bad positions`, input);
        return;
      }
      this.add(input, envelope);
    }
  }

  /** One parsed message. */
  add(value: unknown, envelope?: Envelope): void {
    const { mapping } = this.#options;
    if (value instanceof Unreadable) this.reject(value.reason, value);
    else if (isObject(value) && value.type === 'Feature' && value.geometry !== undefined) {
      this.#addFeature(value, envelope);
    } else if (isObject(value) || (mapping && Array.isArray(value))) {
      const plan = planForRecord(value, 'object', mapping, envelope?.layout);
      plan.fill(check.found, value, value, envelope?.key);
      this.#addFound(plan, value, value, envelope);
    } else this.reject(`a position must be a JSON object, but this is ${show(value)}`, value);
  }

  /** One row of a table. `readId` mends an id as a spreadsheet wrote it. */
  addRow(plan: FieldPlan, cells: string[], readId: (cell: string) => string, envelope?: Envelope): void {
    const { values } = check.found;
    plan.fill(check.found, cells, cells);
    const id = values[FIELD.vehicleId];
    if (typeof id === 'string') values[FIELD.vehicleId] = readId(id);
    this.#addFound(plan, cells, '', envelope);
  }

  reject(reason: string, input: unknown, details?: Pick<RejectedPosition, 'vehicleId' | 'idRefusal'>): void {
    this.rejected.push({ index: this.count++, reason, input: inputText(input), ...details });
  }

  /** The positions and the signs of life, in order of arrival. */
  finish(): PositionBlock {
    return (this.#writer ?? new PositionBlockWriter(0)).finish();
  }

  #addFeature(feature: JsonObject, envelope?: Envelope): void {
    const { type, coordinates } = isObject(feature.geometry) ? feature.geometry : ({} as JsonObject);
    if (type !== 'Point' || !Array.isArray(coordinates)) {
      this.reject(`geometry must be a Point, but is ${show(type)}`, feature);
      return;
    }
    const { mapping } = this.#options;
    const properties = isObject(feature.properties) ? feature.properties : {};
    const plan = planForRecord(properties, 'properties', mapping, undefined);
    plan.fill(check.found, properties, feature, envelope?.key);
    const { values } = check.found;
    if (!mapping?.vehicleId) values[FIELD.vehicleId] ??= feature.id;
    if (!mapping?.latitude || values[FIELD.latitude] === undefined) {
      [values[FIELD.longitude], values[FIELD.latitude]] = coordinates;
    }
    this.#addFound(plan, properties, feature, envelope);
  }

  #addFound(plan: FieldPlan, record: object, input: unknown, envelope?: Envelope): void {
    const options = this.#options;
    options.onPlan?.(plan);
    const { values } = check.found;
    const given = values[FIELD.vehicleId];
    const id = isBlank(given) ? options.defaultVehicleId : given;
    const badId = idFault(id);
    if (badId) {
      this.reject(`vehicleId ${badId}`, input, { idRefusal: 'invalid' });
      return;
    }
    const vehicleId = typeof id === 'string' ? id : String(id);
    // Avro and Protobuf give a zero for a number that was never set. The envelope then knows the time better.
    if (envelope?.timeMs && values[FIELD.timestamp] === 0) values[FIELD.timestamp] = undefined;
    const refused = options.admit?.(vehicleId);
    const fault =
      refused ??
      check.run(
        plan,
        record,
        options,
        envelope?.timeMs ?? options.receivedAtMs,
        envelope?.layout !== undefined,
      );
    if (fault !== undefined) {
      this.reject(fault, input, refused ? { vehicleId, idRefusal: 'forbidden' } : { vehicleId });
      return;
    }
    check.row.vehicleId = vehicleId;
    check.row.source = options.source ?? partitionFor(vehicleId, envelope);
    this.#writer ??= new PositionBlockWriter(this.#expectedRows);
    this.#writer.add(check.row);
    this.count++;
    if (check.row.signOfLife) this.signsOfLife++;
  }

  #inputsOfLines(values: unknown[]): unknown[] {
    return !this.#options.mapping?.list &&
      values.every((value) => isObject(value) && value.features === undefined)
      ? values
      : values.flatMap((value) => this.#inputsOf(value));
  }

  #inputsOf(value: unknown): unknown[] {
    const path = this.#options.mapping && listOf(this.#options.mapping);
    const usual = isObject(value) && value.type === 'FeatureCollection' ? value.features : value;
    const list = (path && itemsAt(value, path)) || usual;
    if (!Array.isArray(list)) return [value];
    if (list.length === 0) return [new Unreadable('[]', 'the list holds no position')];
    const isOneRow = this.#options.mapping && typeof list[0] !== 'object';
    return isOneRow ? [list] : list;
  }
}

/** The partition of the telemetry topic in which the vehicle's next position is to be expected. */
function partitionFor(vehicleId: string, envelope: Envelope | undefined): number | undefined {
  if (envelope?.partition === undefined) return undefined;
  return envelope.key === vehicleId ? envelope.partition : ANY_PARTITION;
}
