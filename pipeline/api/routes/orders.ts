import Type from 'typebox';
import {
  ORDER_ACTIONS,
  Order,
  type OrderAction,
  OrderChange,
  OrderFilter,
  OrderQuery,
  OrderRequest,
} from '../../../schemas/order.ts';
import { PageOf } from '../../../schemas/query.ts';
import { Id } from '../../../schemas/scalars.ts';
import { listOrders } from '../../dispatch/order-search.ts';
import { streamOrders } from '../../dispatch/order-stream.ts';
import { answerOrder, getOrder, placeOrders } from '../../dispatch/orders.ts';
import type { Context } from '../../stream/context.ts';
import type { Api } from '../api.ts';
import { lastEventIdOf, sendEvents } from '../event-stream.ts';

const tags = ['Orders'];
const params = Type.Object({ id: Id });
const GAP = {
  detail: 'Some changes are too old for the stream. GET /v1/orders has each order as it stands.',
};
const SUMMARIES: Record<OrderAction, string> = {
  accept: 'Take an offer, naming the courier',
  decline: 'Turn down an offer, naming the courier',
  complete: 'Finish an order and free its courier',
  cancel: 'Call off an order and free its courier',
};

export function orderRoutes(api: Api, context: Context): void {
  api.post(
    '/v1/orders',
    {
      config: { allow: 'writers', body: 'unchecked' },
      schema: {
        tags,
        summary: 'Find couriers for an order, or for an array of them together',
        description: 'All are taken or none. Repeating an `orderId` changes nothing.',
        body: Type.Union([OrderRequest, Type.Array(OrderRequest)]),
        response: { 202: Type.Union([Order, Type.Object({ items: Type.Array(Order) })]) },
      },
    },
    async ({ access, body }, reply) => {
      const items = await placeOrders(context, access, [body].flat());
      return reply.code(202).send(Array.isArray(body) ? { items } : items[0]);
    },
  );
  api.get(
    '/v1/orders',
    {
      config: { allow: 'readers' },
      schema: {
        tags,
        summary: 'List orders, by status, courier, tag and a part of the id',
        querystring: OrderQuery,
        response: { 200: PageOf(Order) },
      },
    },
    ({ access, query }) => listOrders(context, access, query),
  );
  api.get(
    '/v1/orders/:id',
    {
      config: { allow: 'readers' },
      schema: { tags, summary: 'Read an order', params, response: { 200: Order } },
    },
    (request) => getOrder(context, request.access, request.params.id),
  );
  for (const action of ORDER_ACTIONS) actionRoute(api, context, action);
  streamRoute(api, context);
}

function actionRoute(api: Api, context: Context, action: OrderAction): void {
  api.post(
    `/v1/orders/:id/${action}`,
    {
      config: { allow: 'writers', body: 'unchecked' },
      schema: {
        tags,
        summary: SUMMARIES[action],
        description: 'A stale answer is a 409.',
        params,
        body: Type.Object({ vehicleId: Type.Optional(Id) }),
        response: { 200: Order },
      },
    },
    (request) =>
      answerOrder(context, request.access, { ...request.body, orderId: request.params.id, action }),
  );
}

function streamRoute(api: Api, context: Context): void {
  api.get(
    '/v1/orders/stream',
    {
      config: { allow: 'readers' },
      schema: {
        tags,
        summary: "Orders' changes as they are made, as server-sent events",
        description:
          'Send `Last-Event-ID` to resume. An event named `gap` says that some were too old to resume from. ' +
          'A request that accepts only `application/json` reads the order whose id is `stream` instead.',
        querystring: OrderFilter,
        response: {
          200: {
            description: 'A stream',
            content: { 'text/event-stream': { schema: OrderChange }, 'application/json': { schema: Order } },
          },
        },
      },
    },
    async (request, reply) => {
      if (acceptsOnlyJson(request.headers.accept)) return getOrder(context, request.access, 'stream');
      const filter = { ...request.query, lastEventId: lastEventIdOf(request) };
      await sendEvents(request, reply, (stream) =>
        streamOrders(context, request.access, filter, {
          onChange: (change, id) => stream.send(change, { id }),
          onGap: () => stream.send(GAP, { event: 'gap' }),
          onFault: stream.end,
        }),
      );
    },
  );
}

function acceptsOnlyJson(accept = ''): boolean {
  return /application\/json/i.test(accept) && !/text\/event-stream|(text|\*)\/\*/i.test(accept);
}
