import {
  ORDER_ACTIONS,
  ORDER_DEFAULTS,
  type Order,
  type OrderAnswer,
  OrderRequest,
} from '../../schemas/order.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { checkSchema } from '../text/check-schema.ts';
import { placeFault, toDegrees } from '../text/coordinates.ts';
import { FIELD, plainName, spellingOf } from '../text/field-names.ts';
import { Unreadable } from '../text/json-text.ts';
import { readTime } from '../text/time.ts';
import { idFault, isBlank, isObject, type JsonObject, show, toNumber } from '../text/values.ts';

const FIELDS = [...Object.keys(OrderRequest.properties), 'action', 'vehicleId'];
const FIELDS_BY_PLAIN_NAME = new Map(FIELDS.map((field) => [plainName(field), field]));

/** A new order, with its defaults filled in. Fields that are none of ours are left out. */
export function readOrder(value: unknown, receivedAtMs: number, timeZone: string): Order {
  const fields = fieldsOf(value);
  const orderId = readId(fields.orderId, 'orderId');
  const fault = placeFault(fields.latitude, fields.longitude);
  if (fault) throw new Refusal('invalid', fault, fault.split(' ')[0]);
  const latitude = toDegrees(fields.latitude, 'latitude');
  const longitude = toDegrees(fields.longitude, 'longitude');
  if (latitude === 0 && longitude === 0) {
    throw new Refusal('invalid', 'latitude and longitude are both 0, which stands for no place', 'latitude');
  }
  const expiresAtMs = isBlank(fields.expiresAt)
    ? receivedAtMs + ORDER_DEFAULTS.lifetimeMs
    : readTime(fields.expiresAt, timeZone, 'expiresAt');
  const request = {
    orderId,
    latitude,
    longitude,
    maxDistanceMeters: readNumber(fields.maxDistanceMeters, ORDER_DEFAULTS.maxDistanceMeters),
    tags: readTags(fields.tags),
    expiresAt: new Date(expiresAtMs).toISOString(),
    offerSeconds: readNumber(fields.offerSeconds, ORDER_DEFAULTS.offerSeconds),
    ...readOwner(fields),
  };
  const checked = checkSchema(OrderRequest, request, 'an order') as Required<OrderRequest>;
  const createdAt = new Date(receivedAtMs).toISOString();
  return { ...checked, status: 'searching', createdAt, timestamp: createdAt, version: 1 };
}

export function isAnswer(value: unknown): boolean {
  return isObject(value) && !isBlank(fieldsOf(value).action);
}

export function readAnswer(value: unknown): OrderAnswer {
  const fields = fieldsOf(value);
  // The symbols of an enum in Avro or Protobuf are spelled ACCEPT, or ACTION_ACCEPT.
  const given = typeof fields.action === 'string' && fields.action.toLowerCase().replace(/^\w*action_/, '');
  const action = ORDER_ACTIONS.find((known) => known === given);
  if (!action) {
    const message = `action must be one of ${ORDER_ACTIONS.join(', ')}, but is ${show(fields.action)}`;
    throw new Refusal('invalid', message, 'action');
  }
  const answer: OrderAnswer = { orderId: readId(fields.orderId, 'orderId'), action, ...readOwner(fields) };
  if (action === 'accept' || action === 'decline' || !isBlank(fields.vehicleId)) {
    answer.vehicleId = readId(fields.vehicleId, 'vehicleId');
  }
  return answer;
}

/** Our own spelling of a field wins over any other. */
function fieldsOf(value: unknown): JsonObject {
  if (value instanceof Unreadable) throw new Refusal('invalid', value.reason);
  if (!isObject(value))
    throw new Refusal('invalid', `an order must be a JSON object, but this is ${show(value)}`);
  const fields: JsonObject = {};
  for (const name in value) {
    const field = FIELDS.includes(name) ? name : otherSpelling(name);
    if (field === name || (field && !Object.hasOwn(fields, field))) fields[field] = value[name];
  }
  return fields;
}

function otherSpelling(name: string): string | undefined {
  const { field } = spellingOf(name);
  if (field === FIELD.latitude) return 'latitude';
  if (field === FIELD.longitude) return 'longitude';
  const plain = plainName(name);
  return field === FIELD.vehicleId && plain !== 'id' ? 'vehicleId' : FIELDS_BY_PLAIN_NAME.get(plain);
}

function readId(value: unknown, field: string): string {
  const fault = idFault(value);
  if (fault) throw new Refusal('invalid', `${field} ${fault}`, field);
  return String(value);
}

function readOwner({ owner }: JsonObject): { owner?: string } {
  return isBlank(owner) ? {} : { owner: readId(owner, 'owner') };
}

/** A value that is not a number is passed on unchanged, so that the schema refuses it by name. */
function readNumber(value: unknown, byDefault: number): unknown {
  if (isBlank(value)) return byDefault;
  return Number.isNaN(toNumber(value)) ? value : toNumber(value);
}

function readTags(value: unknown): string[] {
  return isBlank(value) ? [] : (Array.isArray(value) ? value : [value]).map((tag) => readId(tag, 'tags'));
}
