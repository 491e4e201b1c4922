import type { FastifyRequest } from 'fastify';
import Type from 'typebox';
import { Receipt } from '../../../schemas/position.ts';
import { Refusal } from '../../../schemas/refusal.ts';
import { fromOsmAnd, fromOwnTracks } from '../../positions/devices.ts';
import { admission, submitPositions } from '../../positions/submit-positions.ts';
import type { Context } from '../../stream/context.ts';
import { parseJson, Unreadable } from '../../text/json-text.ts';
import { idFault, isBlank, isObject, type JsonObject } from '../../text/values.ts';
import type { Api } from '../api.ts';

/** A message holds one fix. */
const MAX_MESSAGE_BYTES = 64 * 1024;

const tags = ['Devices'];
const config = { allow: 'reporters', body: 'text', takesDeviceLogin: true, takesAnyQuery: true } as const;
const description =
  'The key may also be a Basic password, or the parameter `key`. A fix that can never be valid is answered with ' +
  '200 and listed under /v1/rejected, because the app would otherwise send it for ever.';

export function deviceRoutes(api: Api, context: Context): void {
  for (const [name, summary] of [
    ['osmand', 'A fix in the OsmAnd protocol'],
    ['traccar', 'A fix from Traccar Client, as query, form or JSON'],
  ]) {
    api.route({
      method: ['GET', 'POST'],
      url: `/v1/devices/${name}`,
      config,
      bodyLimit: MAX_MESSAGE_BYTES,
      schema: { tags, summary, description, response: { 200: Receipt } },
      handler: (request, reply) => {
        // A fix sent by GET must reach us every time.
        reply.header('cache-control', 'no-store');
        const text = bodyOf(request);
        const body = /^[{[]/.test(text) ? parseJson(text) : Object.fromEntries(new URLSearchParams(text));
        const fix = isMessage(body) ? fromOsmAnd({ ...(request.query as JsonObject), ...body }) : body;
        return submitFix(context, request, name, fix);
      },
    });
  }
  api.post(
    '/v1/devices/owntracks',
    {
      config,
      bodyLimit: MAX_MESSAGE_BYTES,
      schema: {
        tags,
        summary: 'A message from OwnTracks',
        description,
        response: { 200: Type.Array(Type.Unknown()) },
      },
    },
    async (request) => {
      const body = parseJson(bodyOf(request) || '{}');
      const fix = isMessage(body) ? fromOwnTracks(body, ownTracksVehicle(request)) : body;
      await submitFix(context, request, 'owntracks', fix);
      // The app reads the answer as a list of commands for it.
      return [];
    },
  );
}

/** A wrong key or id can be mended, so it is answered with an error, which makes the app keep its fixes. */
async function submitFix(
  context: Context,
  { access }: FastifyRequest,
  protocol: string,
  fix: unknown,
): Promise<Receipt> {
  if (fix === undefined) return { accepted: 0, rejected: [] };
  if (isMessage(fix)) {
    const id = isBlank(fix.vehicleId) ? access.vehicleId : fix.vehicleId;
    const fault = idFault(id);
    if (fault) throw new Refusal('invalid', `The device's id ${fault}.`, 'id');
    if (access.role === 'owner') await context.syncCatalogue();
    const reason = admission(context, access)?.(String(id));
    if (reason) throw new Refusal('forbidden', `${reason}.`, 'id');
  }
  return submitPositions(context, access, {
    origin: `http:${protocol}`,
    read: (reader) => reader.add(fix),
    // The protocols fix both the shape and the zone.
    options: { mapping: undefined, timeZone: 'UTC' },
  });
}

/** The app has no setting for an id as such, so a device key alone decides. */
function ownTracksVehicle({ access, headers, query }: FastifyRequest): string | undefined {
  const { u, d } = query as JsonObject;
  const names = [u ?? headers['x-limit-u'], d ?? headers['x-limit-d']].filter((name) => !isBlank(name));
  return access.vehicleId ?? (names.join('/') || undefined);
}

function bodyOf(request: FastifyRequest): string {
  return ((request.body as string | undefined) ?? '').trim();
}

function isMessage(value: unknown): value is JsonObject {
  return isObject(value) && !(value instanceof Unreadable);
}
