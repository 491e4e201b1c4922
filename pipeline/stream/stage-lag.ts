import type { Context } from './context.ts';

/** What a stage has yet to do of all that it was given before the call, after waiting up to `waitMs` for none. */
export async function stageLag(context: Context, name: string, waitMs: number): Promise<number> {
  const stage = context.stages.find((candidate) => candidate.name === name);
  return stage ? context.runtime.log.lag(name, stage.source, waitMs) : 0;
}

/** Waits for each stage in turn, and tells whether all of them got through what came before the call. */
export async function awaitStages(
  context: Context,
  names: readonly string[],
  waitMs: number,
): Promise<boolean> {
  const deadlineMs = Date.now() + waitMs;
  for (const name of names) {
    if ((await stageLag(context, name, Math.max(0, deadlineMs - Date.now()))) > 0) return false;
  }
  return true;
}
