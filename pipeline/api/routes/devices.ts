import { parse as parseForm } from 'node:querystring';
import { text as readText } from 'node:stream/consumers';
import type { FastifyError, FastifyRequest } from 'fastify';
import Type from 'typebox';
import { Receipt } from '../../../schemas/position.ts';
import { Refusal } from '../../../schemas/refusal.ts';
import { readOwnTracks, readTraccar } from '../../positions/devices.ts';
import { type Submission, submitPositions } from '../../positions/sources/http.ts';
import type { Context } from '../../stream/context.ts';
import { parseJson } from '../../text/json-text.ts';
import { isBlank, type JsonObject } from '../../text/values.ts';
import type { Api } from '../api.ts';

/** A form holds one fix. So does the body of a GET. */
const MAX_FORM_BYTES = 64 * 1024;
/** The app posts an empty body to clear a card, which shows that it is running. */
const OWNTRACKS_EMPTY_BODY = { _type: 'card' };

const tags = ['Devices'];
const config = { allow: 'reporters', body: 'text', takesDeviceLogin: true, takesAnyQuery: true } as const;
const description =
  'The key may also be a Basic password, or the parameter `key`. A message that can never be read is answered with ' +
  '200 and listed under /v1/rejected, because the app would otherwise send it for ever.';

export function deviceRoutes(api: Api, context: Context): void {
  for (const [protocol, summary] of [
    ['osmand', 'A fix in the OsmAnd protocol'],
    ['traccar', 'Fixes from Traccar Client or a Traccar server, as query, form or JSON'],
  ]) {
    // Traccar Client drops the query of a URL that it scans as a QR code, so the key may also end the path.
    for (const ending of ['', '/:key']) {
      api.route({
        method: ['GET', 'POST'],
        url: `/v1/devices/${protocol}${ending}`,
        config,
        schema: { tags, summary, description, response: { 200: Receipt } },
        handler: async (request, reply) => {
          // A fix sent by GET must reach us every time.
          reply.header('cache-control', 'no-store');
          const text = request.method === 'GET' ? await bodyOfGet(request) : bodyOf(request);
          const json = /^[{[]/.test(text) ? parseJson(text) : undefined;
          const fields = withoutRepeats({
            ...(request.query as JsonObject),
            ...(json === undefined && formOf(text)),
          });
          return submit(context, request, protocol, (reader) => readTraccar(fields, json, reader));
        },
      });
    }
  }
  api.post(
    '/v1/devices/owntracks',
    {
      config,
      errorHandler: keepQueued,
      schema: {
        tags,
        summary: 'A message from OwnTracks',
        description: `${description} A wrong key and overload are answered with 503, since the iOS app deletes a message at any 4xx.`,
        response: { 200: Type.Array(Type.Unknown()) },
      },
    },
    async (request) => {
      const text = bodyOf(request);
      const json = text === '' ? OWNTRACKS_EMPTY_BODY : parseJson(text);
      const vehicleId = ownTracksVehicle(request);
      await submit(context, request, 'owntracks', (reader) => readOwnTracks(json, vehicleId, reader));
      // The app reads the answer as a list of commands for it.
      return [];
    },
  );
}

function submit(
  context: Context,
  { access }: FastifyRequest,
  protocol: string,
  read: Submission['read'],
): Promise<Receipt> {
  return submitPositions(context, access, {
    origin: `http:${protocol}`,
    // The protocols fix both the shape and the zone.
    reading: { mapping: undefined, timeZone: 'UTC' },
    read(reader): void {
      read(reader);
      // A wrong id can be mended, so it is answered with an error, which makes the app keep its fixes.
      const { idRefusal, reason } = reader.rejected.find((rejected) => rejected.idRefusal) ?? {};
      if (idRefusal) throw new Refusal(idRefusal, `The device's id is refused: ${reason}.`, 'id');
    },
  });
}

/**
 * OwnTracks on iOS deletes a queued message at any 4xx, so whatever may pass later is answered with 503. A message
 * that is too large never will, and would hold up all that is queued behind it.
 */
function keepQueued(error: FastifyError, request: FastifyRequest): never {
  if (error instanceof Refusal && error.kind !== 'too-large') {
    throw new Refusal('unavailable', error.message, error.field);
  }
  throw request.raw.errored ? new Refusal('unavailable', 'The request was cut short.') : error;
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

/** Fastify reads no body of a GET, but some trackers send their form so. */
async function bodyOfGet({ raw, headers }: FastifyRequest): Promise<string> {
  if (!headers['content-length'] && !headers['transfer-encoding']) return '';
  async function* limited(): AsyncIterable<Buffer> {
    let readBytes = 0;
    for await (const bytes of raw.iterator({ destroyOnReturn: false })) {
      readBytes += bytes.length;
      checkFormSize(readBytes);
      yield bytes;
    }
  }
  return (await readText(limited())).trim();
}

function formOf(text: string): JsonObject {
  checkFormSize(text.length);
  return parseForm(text, '&', '=', { maxKeys: 0 });
}

/**
 * A name with several values stays a list. That is right for `wifi` and `cell`, and it gets a form with several places
 * rejected, where taking one of them would lose the rest.
 */
function withoutRepeats(fields: JsonObject): JsonObject {
  for (const [name, value] of Object.entries(fields)) {
    if (Array.isArray(value) && new Set(value).size === 1) fields[name] = value[0];
  }
  return fields;
}

function checkFormSize(bytes: number): void {
  if (bytes <= MAX_FORM_BYTES) return;
  throw new Refusal('too-large', `A form, or the body of a GET, may be ${MAX_FORM_BYTES / 1024} KiB.`);
}
