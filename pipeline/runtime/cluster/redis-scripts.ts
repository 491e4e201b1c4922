import type { Redis } from 'ioredis';

export type Argument = string | number | Buffer;

/** Runs a script. Strings in its answer come as buffers. */
export type RunScript<Name extends string> = <Answer>(
  name: Name,
  keys: readonly string[],
  args: readonly Argument[],
) => Promise<Answer>;

export function defineScripts<Name extends string>(
  redis: Redis,
  scripts: Record<Name, string>,
): RunScript<Name> {
  for (const [name, lua] of Object.entries<string>(scripts)) redis.defineCommand(name, { lua });
  const commands = redis as unknown as Record<string, (args: Argument[]) => Promise<unknown>>;
  return async <Answer>(name: Name, keys: readonly string[], args: readonly Argument[]): Promise<Answer> =>
    (await commands[`${name}Buffer`]([keys.length, ...keys, ...args])) as Answer;
}
