import type { FastifyRequest } from 'fastify';
import { Refusal } from '../../schemas/refusal.ts';
import { type Access, accessFor, actingAs, authenticate } from '../access/access.ts';
import type { Context } from '../stream/context.ts';
import { idFault } from '../text/values.ts';
import { type Api, ROLES_ALLOWED } from './api.ts';

/** Checks each request's key before its body is read. A route that does not say who may call it stops the start. */
export function guardRoutes(api: Api, context: Context): void {
  api.addHook('onRoute', (route) => {
    if (route.url.startsWith('/v1/') && !ROLES_ALLOWED[route.config?.allow ?? 'anyone']) {
      throw new Error(`${route.method} ${route.url} must say which roles may call it, in config.allow`);
    }
  });
  api.decorateRequest('access', undefined as unknown as Access);
  api.decorateRequest('isStillAllowed', function (this: FastifyRequest): boolean {
    return accessFor(context, keyOf(this) ?? '') !== undefined;
  });
  api.addHook('onRequest', (request, _reply, done) => {
    const roles: readonly string[] | undefined = ROLES_ALLOWED[request.routeOptions.config.allow ?? 'anyone'];
    if (!roles) return done();
    const admit = (access: Access): void => {
      if (!roles.includes(access.role)) {
        throw new Refusal(
          'forbidden',
          `This needs one of the roles ${roles.join(', ')}; this key is a ${access.role}'s.`,
        );
      }
      request.access = actingAs(access, ownerNamed(request));
    };
    const key = keyOf(request);
    const known = key === undefined ? undefined : accessFor(context, key);
    if (!known)
      return void authenticate(context, key)
        .then(admit)
        .then(() => done(), done);
    admit(known);
    done();
  });
}

export function keyOf(request: FastifyRequest): string | undefined {
  const [, scheme, credentials] = /^(\w+) +(.+)$/.exec(request.headers.authorization ?? '') ?? [];
  if (scheme?.toLowerCase() === 'bearer') return credentials;
  if (!request.routeOptions.config.takesDeviceLogin) return undefined;
  if (scheme?.toLowerCase() === 'basic') {
    const login = Buffer.from(credentials, 'base64').toString();
    return login.slice(login.indexOf(':') + 1);
  }
  const key = (request.params as { key?: string }).key ?? (request.query as { key?: unknown }).key;
  return typeof key === 'string' ? key : undefined;
}

function ownerNamed(request: FastifyRequest): string | undefined {
  const { owner } = request.query as { owner?: string };
  if (owner === undefined || request.routeOptions.config.takesAnyQuery) return undefined;
  const fault = idFault(owner);
  if (fault) throw new Refusal('invalid', `owner ${fault}`, 'owner');
  return owner;
}
