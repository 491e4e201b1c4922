import Type from 'typebox';
import { Position, Receipt, SignOfLifeMessage } from '../../../schemas/position.ts';
import { submitPositions } from '../../positions/sources/http.ts';
import type { Context } from '../../stream/context.ts';
import type { Api } from '../api.ts';
import { sendProblem } from '../problems.ts';

const SentPosition = Type.Union([
  Type.Object({ ...Position.properties, timestamp: Type.Optional(Position.properties.timestamp) }),
  SignOfLifeMessage,
]);

export function positionRoutes(api: Api, context: Context): void {
  api.post(
    '/v1/positions',
    {
      config: { allow: 'reporters', body: 'text' },
      schema: {
        tags: ['Positions'],
        summary: 'Send one position, an array of them, or NDJSON',
        description:
          'Answers once they are durable. A bad position is set aside and costs the others nothing. Other fields become attributes.',
        body: Type.Union([SentPosition, Type.Array(SentPosition)]),
        response: { 202: Receipt },
      },
    },
    async (request, reply) => {
      const receipt = await submitPositions(context, request.access, {
        origin: 'http',
        read(reader): void {
          reader.addText((request.body as unknown as string | undefined) ?? '');
          // Held until the reply, bodies would fill the old generation, and collecting that is slow.
          Object.assign(request, { body: undefined });
        },
      });
      if (receipt.accepted > 0 || receipt.signsOfLife) return reply.code(202).send(receipt);
      return sendProblem(reply, 400, `No position was accepted: ${receipt.rejected[0].reason}`, receipt);
    },
  );
}
