import type { Argument, RunScript } from '../redis-scripts.ts';
import type { STORE_SCRIPTS } from '../redis-store/scripts.ts';
import { type CHANGELOG_SCRIPTS, LEASE_MS } from './scripts.ts';

export type ScriptName = keyof typeof STORE_SCRIPTS | keyof typeof CHANGELOG_SCRIPTS;
export type Run = RunScript<ScriptName>;

/** Gives each script the two arguments that changelog/scripts.ts wants last. */
export function withToken(run: Run, prefix: string, token: string): Run {
  return <Answer>(name: ScriptName, keys: readonly string[], args: readonly Argument[]): Promise<Answer> =>
    run(name, keys, args.concat(prefix, token));
}

/** Renews a lease that has been taken while the task runs, and then frees it. */
export async function keepingLease<Result>(run: Run, task: () => Promise<Result>): Promise<Result> {
  // If either fails, the lease runs out by itself.
  const renewal = setInterval(() => run('changelogRenew', [], []).catch(() => {}), LEASE_MS / 6);
  try {
    return await task();
  } finally {
    clearInterval(renewal);
    run('changelogRelease', [], []).catch(() => {});
  }
}
