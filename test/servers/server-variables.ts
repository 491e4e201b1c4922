const NAMES = ['FENCELINE_KAFKA_BROKERS', 'FENCELINE_REDIS_URL', 'FENCELINE_ELASTICSEARCH_URL'] as const;

export type ServerVariables = Record<(typeof NAMES)[number], string>;

/** The servers that the environment names, if it names any. */
export function namedServers(env: NodeJS.ProcessEnv): ServerVariables | undefined {
  const unset = NAMES.filter((name) => !env[name]);
  if (unset.length === NAMES.length) return undefined;
  if (unset.length > 0) throw new Error(`To test on your own servers, set ${unset.join(' and ')} too.`);
  return Object.fromEntries(NAMES.map((name) => [name, env[name]])) as ServerVariables;
}
