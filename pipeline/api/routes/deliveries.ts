import Type from 'typebox';
import { Delivery, DeliveryQuery, TrialRequest, TrialResult } from '../../../schemas/delivery.ts';
import { PageOf, PageQuery } from '../../../schemas/query.ts';
import { Id } from '../../../schemas/scalars.ts';
import {
  cancelDelivery,
  deliveriesOfAlert,
  listDeliveries,
  retryDelivery,
  sendTrial,
} from '../../notify/deliveries.ts';
import type { Context } from '../../stream/context.ts';
import type { Api } from '../api.ts';

const tags = ['Notifications'];
const params = Type.Object({ id: Id });

export function deliveryRoutes(api: Api, context: Context): void {
  api.get(
    '/v1/alerts/:id/deliveries',
    {
      config: { allow: 'readers' },
      schema: {
        tags,
        summary: "An alert's messages, with their attempts and outcomes",
        params,
        querystring: PageQuery,
        response: { 200: PageOf(Delivery) },
      },
    },
    (request) => deliveriesOfAlert(context, request.access, request.params.id, request.query),
  );
  api.get(
    '/v1/deliveries',
    {
      config: { allow: 'readers' },
      schema: {
        tags,
        summary: "List messages, in order of their alerts' times",
        querystring: Type.Object({ ...DeliveryQuery.properties, ...PageQuery.properties }),
        response: { 200: PageOf(Delivery) },
      },
    },
    ({ access, query }) => listDeliveries(context, access, query),
  );
  api.post(
    '/v1/deliveries/:id/retry',
    {
      config: { allow: 'writers' },
      schema: {
        tags,
        summary: "Send an undelivered message again, to the fence's present recipient",
        params,
        response: { 202: Delivery },
      },
    },
    async (request, reply) =>
      reply.code(202).send(await retryDelivery(context, request.access, request.params.id)),
  );
  api.post(
    '/v1/deliveries/:id/cancel',
    {
      config: { allow: 'writers' },
      schema: { tags, summary: 'Cancel a pending message', params, response: { 200: Delivery } },
    },
    (request) => cancelDelivery(context, request.access, request.params.id),
  );
  api.post(
    '/v1/notifications/test',
    {
      config: { allow: 'writers', body: 'unchecked' },
      schema: {
        tags,
        summary: 'Send a trial message',
        description: 'Makes one attempt and waits for it. `status` in the reply says how it went.',
        body: TrialRequest,
        response: { 200: TrialResult },
      },
    },
    ({ access, body }) => sendTrial(context, access, body),
  );
}
