import { randomBytes } from 'node:crypto';
import { inject } from 'vitest';
import type { ServerVariables } from './server-variables.ts';

declare module 'vitest' {
  interface ProvidedContext {
    servers: ServerVariables | undefined;
  }
}

const servers = inject('servers');

/** For `describe.skipIf(!hasCluster)`. Only ever true in a `*.cluster.test.ts` file. */
export const hasCluster: boolean = servers !== undefined;

/** The suite's servers, with a new prefix that keeps the caller's topics, keys and indices apart. */
export function clusterEnvironment(): ServerVariables & { FENCELINE_PREFIX: string } {
  // The body of a skipped `describe` still runs, so having no servers is not an error here.
  const none = { FENCELINE_KAFKA_BROKERS: '', FENCELINE_REDIS_URL: '', FENCELINE_ELASTICSEARCH_URL: '' };
  return { ...(servers ?? none), FENCELINE_PREFIX: `test-${randomBytes(6).toString('hex')}` };
}
