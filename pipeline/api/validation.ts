import type { FastifySchemaCompiler, RouteOptions } from 'fastify';
import Type, { type TObject, type TSchema } from 'typebox';
import { Problem } from '../../schemas/problem.ts';
import { OwnerQuery } from '../../schemas/query.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { checkSchema } from '../text/check-schema.ts';
import { idFault, isObject, show, toNumber } from '../text/values.ts';
import { type Api, ROLES_ALLOWED } from './api.ts';

type Check = (value: unknown) => unknown;

/**
 * Checks requests against their routes' schemas, with messages that name the field. Nothing in a body is coerced but a
 * numeric vehicle id: Fastify's own validator would turn a null latitude into 0.
 */
export function validateRequests(api: Api): void {
  api.addHook('onRoute', (route) => {
    if (route.url.startsWith('/v1/')) completeSchema(route);
    route.validatorCompiler = compilerFor(route);
  });
  // Response schemas are for the reference only: compiling them would slow every start.
  api.setSerializerCompiler(() => (value) => JSON.stringify(value));
}

/** Adds what every route has in common. */
function completeSchema(route: RouteOptions): void {
  const given = route.schema?.querystring as TObject | undefined;
  const roles = ROLES_ALLOWED[route.config?.allow ?? 'anyone'] ?? [];
  const querystring = {
    ...Type.Object({ ...given?.properties, ...(route.config?.takesAnyQuery ? {} : OwnerQuery.properties) }),
    patternProperties: (given as { patternProperties?: object } | undefined)?.patternProperties ?? {},
    additionalProperties: route.config?.takesAnyQuery === true,
  };
  const description = [route.schema?.description ?? [], `Roles: ${roles.join(', ')}.`].flat().join('\n\n');
  const response = { ...(route.schema?.response as object), default: Problem };
  route.schema = { ...route.schema, querystring, description, response, security: [{ key: [] }] };
}

function compilerFor(route: RouteOptions): FastifySchemaCompiler<unknown> {
  return ({ schema, httpPart }) => {
    const check = checkFor(schema as TObject, httpPart, route);
    return (value: unknown) => {
      try {
        return { value: check(value) };
      } catch (error) {
        return { error: error as Error };
      }
    };
  };
}

function checkFor(schema: TObject, httpPart: string | undefined, route: RouteOptions): Check {
  if (httpPart === 'querystring') {
    if (route.config?.takesAnyQuery) return (query) => query;
    return (query) =>
      checkSchema(schema, convertQuery(schema, query as Record<string, string | string[]>), 'this query');
  }
  if (httpPart === 'body' && route.config?.body) return (body) => body;
  if (httpPart === 'body') return (body) => checkSchema(schema, withTextId(body ?? {}), 'the body');
  return (value) => checkSchema(schema, value ?? {}, 'the request');
}

function withTextId(body: unknown): unknown {
  if (!isObject(body) || typeof body.vehicleId !== 'number' || idFault(body.vehicleId)) return body;
  return { ...body, vehicleId: String(body.vehicleId) };
}

function convertQuery(schema: TObject, query: Record<string, string | string[]>): Record<string, unknown> {
  const converted: Record<string, unknown> = Object.create(null);
  for (const name in query) {
    const property: TSchema | undefined = Object.hasOwn(schema.properties, name)
      ? schema.properties[name]
      : undefined;
    converted[name] = convertParameter(name, query[name], (property as { type?: string } | undefined)?.type);
  }
  return converted;
}

/** A list is given by repeating the parameter, or with commas. A vehicle's id may hold a comma, so it is never split. */
function convertParameter(name: string, given: string | string[], type: string | undefined): unknown {
  if (type === 'array')
    return [given].flat().flatMap((text) => (name === 'vehicleId' ? text : text.split(',')));
  if (Array.isArray(given)) throw new Refusal('invalid', `${show(name)} is given twice: give it once.`, name);
  if (type === 'boolean' && (given === 'true' || given === 'false')) return given === 'true';
  const number = type === 'number' || type === 'integer' ? toNumber(given) : Number.NaN;
  return Number.isNaN(number) ? given : number;
}
