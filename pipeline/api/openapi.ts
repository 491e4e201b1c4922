import type { TObject } from 'typebox';
import { StoredAlert } from '../../schemas/acknowledgement.ts';
import { Alert, Visit } from '../../schemas/alert.ts';
import { Attempt, Delivery } from '../../schemas/delivery.ts';
import { Destination, Fence, Schedule, Tether } from '../../schemas/fence.ts';
import { ListedKey } from '../../schemas/key.ts';
import { Link, LinkView, NewLink } from '../../schemas/link.ts';
import { LiveVehicle } from '../../schemas/live-vehicle.ts';
import { ORDER_ACTIONS, Order, OrderChange, OrderRequest } from '../../schemas/order.ts';
import { Receipt, StoredPosition } from '../../schemas/position.ts';
import { Problem } from '../../schemas/problem.ts';
import { Rejection } from '../../schemas/rejection.ts';
import { TimeOnSite } from '../../schemas/report.ts';
import { ReportSchedule } from '../../schemas/report-schedule.ts';
import { Status } from '../../schemas/status.ts';
import { Driving, Stop, Trip } from '../../schemas/trip.ts';
import { Registration } from '../../schemas/vehicle.ts';
import { AlertWebhook, WebhookBody } from '../../schemas/webhook.ts';
import { isObject } from '../text/values.ts';

const NAMED_SCHEMAS: Record<string, TObject> = {
  Alert,
  AlertWebhook,
  Attempt,
  Delivery,
  Destination,
  Driving,
  Fence,
  Key: ListedKey,
  Link,
  LinkView,
  LiveVehicle,
  NewLink,
  Order,
  OrderChange,
  OrderRequest,
  Problem,
  Receipt,
  Registration,
  Rejection,
  ReportSchedule,
  Schedule,
  Status,
  Stop,
  StoredAlert,
  StoredPosition,
  Tether,
  TimeOnSite,
  Trip,
  Visit,
};

/** A path that ends in one of these has it as its verb. */
const ACTIONS: readonly string[] = [
  ...ORDER_ACTIONS,
  'acknowledge',
  'delete',
  'look-back',
  'retry',
  'stream',
  'test',
];

const WEBHOOK = {
  operationId: 'receiveAlert',
  summary: "What a fence's webhook is sent, unless it is a chat service's",
  parameters: ['webhook-id', 'webhook-timestamp', 'webhook-signature'].map((name) => ({
    name,
    in: 'header',
    required: name !== 'webhook-signature',
    description: 'As in Standard Webhooks',
    schema: { type: 'string' },
  })),
  requestBody: { required: true, content: { 'application/json': { schema: WebhookBody } } },
  responses: { '2XX': { description: 'It is delivered' } },
};

type Operation = { operationId?: string; parameters?: { name: string }[] };

/** Adds what programs that generate clients need: ids for the operations, names for the schemas, and the webhook. */
export function completeDocument<Document extends { paths?: object; components?: object }>(
  document: Document,
): Document {
  const paths = structuredClone(document.paths) as Record<string, Record<string, Operation>>;
  for (const [path, operations] of Object.entries(paths)) {
    for (const [method, operation] of Object.entries(operations))
      operations[method] = { operationId: operationId(method, path, operation), ...operation };
  }
  const names = new Map(Object.entries(NAMED_SCHEMAS).map(([name, schema]) => [shapeOf(schema), name]));
  const withReferences = (value: unknown, ownName?: string): unknown => {
    if (Array.isArray(value)) return value.map((item) => withReferences(item));
    if (!isObject(value)) return value;
    const name = value.type === 'object' ? names.get(shapeOf(value)) : undefined;
    if (name && name !== ownName) return { $ref: `#/components/schemas/${name}` };
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, withReferences(inner)]));
  };
  const schemas = Object.entries(NAMED_SCHEMAS).map(([name, schema]) => [name, withReferences(schema, name)]);
  return {
    ...document,
    ...(withReferences({ paths, webhooks: { alert: { post: WEBHOOK } } }) as object),
    components: { ...document.components, schemas: Object.fromEntries(schemas) },
  };
}

/** The document holds copies of the schemas, so one is known by its fields, and by which of them it needs. */
function shapeOf({ properties = {}, required = [] }: { properties?: unknown; required?: unknown }): string {
  return JSON.stringify([Object.keys(properties as object), required]);
}

/** Such as `listFences`, `getFence`, `saveFence` and `acceptOrder`. */
function operationId(method: string, path: string, { parameters = [] }: Operation): string {
  const parts = path.split('/').filter((part) => part !== '' && part !== 'v1');
  const isList = parameters.some(({ name }) => name === 'cursor');
  const verb = ACTIONS.includes(parts.at(-1) ?? '')
    ? parts.pop()
    : isList
      ? 'list'
      : method.replace('put', 'save');
  const words = parts.map((part, index) => {
    if (part.startsWith('{')) return part === '{key}' ? 'with-key' : '';
    return parts[index + 1] === '{id}' ? part.replace(/ies$/, 'y').replace(/s$/, '') : part;
  });
  return [verb, ...words].join('-').replace(/-+(.?)/g, (_, letter) => letter.toUpperCase());
}
