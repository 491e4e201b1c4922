import type { TypeBoxTypeProvider } from '@fastify/type-provider-typebox';
import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from 'fastify';
import type { Access } from '../access/access.ts';

export type Api = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  TypeBoxTypeProvider
>;

/** The roles that may call a route. The services then limit each key to its own owner's data. */
export const ROLES_ALLOWED = {
  anyone: undefined,
  readers: ['admin', 'owner', 'viewer'],
  writers: ['admin', 'owner'],
  reporters: ['admin', 'owner', 'device'],
} as const satisfies Record<string, readonly Access['role'][] | undefined>;

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Who may call the route. Every route under /v1/ must set it, or the server does not start. */
    allow?: keyof typeof ROLES_ALLOWED;
    /** Also takes the key as a Basic password or a `key` parameter, for devices that can send nothing else. */
    takesDeviceLogin?: boolean;
    /**
     * `text` hands the body over as a string. `unchecked` parses it as JSON and leaves the checking to the service.
     * Either way the body's schema is only documentation.
     */
    body?: 'text' | 'unchecked';
    /** Lets through query parameters that the schema does not name. */
    takesAnyQuery?: boolean;
  }

  interface FastifyRequest {
    /** What the request's key may do. If an admin sent `?owner=`, it is already narrowed to that owner. */
    access: Access;
    /** Whether the key still works. A long response, such as a stream, asks this as it goes. */
    isStillAllowed(): boolean;
  }
}
