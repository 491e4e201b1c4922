import { every } from '../concurrency/every.ts';
import type { Health } from '../ports/runtime.ts';
import type { Context } from './context.ts';
import type { Holdup } from './stage-health.ts';
import type { Stage } from './stages.ts';

const WATCH_INTERVAL_MS = 5000;
/** Workers say here why their stages are held up, for the processes that serve the API. */
const FAULTS_TABLE = 'stage-faults';
/** A note outlives a worker that is killed. This allows for a few rounds, and for clocks that differ. */
const NOTE_LIFE_MS = 25_000;

interface Note {
  problem: string;
  atMs: number;
}

/** What holds up a stage in this process. */
export function ownHoldups({ runtime, health }: Context, { name }: Stage): Holdup[] {
  const fault = runtime.log.faultOf?.(name);
  if (fault) health.hold(name, 'reading', fault);
  else health.release(name, 'reading');
  return health.holdups(name);
}

/**
 * The stages that make no progress, whichever process runs them. Those that `lags` shows to have no work are judged only
 * by what this process sees of them.
 */
export async function stageProblems(
  context: Context,
  stages: readonly Stage[],
  lags: Record<string, number | null>,
): Promise<Required<Health>[]> {
  const { runtime, settings, health } = context;
  const names = stages.map(({ name }) => name);
  const mayBeNoted = settings.cluster && names.some((name) => lags[name] !== 0);
  const notes = mayBeNoted ? await runtime.store.get(FAULTS_TABLE, names).catch(() => []) : [];
  const problemOf = async (stage: Stage, note: Note | undefined): Promise<string | undefined> => {
    const own = ownProblem(context, stage);
    if (own || lags[stage.name] === 0) return own;
    if (note && Date.now() - note.atMs < NOTE_LIFE_MS) return note.problem;
    if (!health.stall(stage.name)) return undefined;
    // The last look may be seconds old.
    if (lags[stage.name]) await look(context, stage);
    const stall = health.stall(stage.name);
    if (stall?.cause) return `Its progress cannot be read. ${stall.cause}`;
    return (
      stall &&
      `It has work and has finished none for over ${health.patienceMs / 1000} s. ` +
        `Check that a process runs the role ${stage.role}, and read its log.`
    );
  };
  const problems = await Promise.all(
    stages.map((stage, place) => problemOf(stage, JSON.parse(notes[place] ?? 'null') ?? undefined)),
  );
  return problems.flatMap((problem, place) => (problem ? { name: names[place], problem } : []));
}

/** On a cluster: tells others what holds up this process's stages, and with the `api` role, times all of them. */
export function watchStages(context: Context): () => void {
  const { runtime, settings, stages, logger } = context;
  const noted = new Map<string, string>();
  const tell = async (): Promise<void> => {
    const changes = stages.flatMap((stage) => {
      const problem = ownProblem(context, stage);
      const change = { table: FAULTS_TABLE, key: stage.name };
      if (problem) return { ...change, value: JSON.stringify({ problem, atMs: Date.now() } satisfies Note) };
      return noted.has(stage.name) ? { ...change, value: null, expected: noted.get(stage.name) } : [];
    });
    for (const change of changes) {
      await runtime.store.write([change]);
      if (change.value) noted.set(change.key, change.value);
      else noted.delete(change.key);
    }
  };
  const lookAtAll = async (): Promise<void> =>
    void (await Promise.all(stages.map((stage) => look(context, stage))));
  // A Redis that takes no note is a problem of its own, which every process sees.
  const stops = [every(WATCH_INTERVAL_MS, () => tell().catch(() => {}), logger)];
  if (settings.roles.includes('api')) stops.push(every(WATCH_INTERVAL_MS, lookAtAll, logger));
  return () => {
    // Not awaited: they may be waiting for a server that is down.
    for (const stop of stops) void stop();
  };
}

function ownProblem(context: Context, stage: Stage): string | undefined {
  const holdups = ownHoldups(context, stage);
  if (holdups.length === 0) return undefined;
  const cause = holdups.find((holdup) => holdup.cause)?.cause;
  return `It makes no progress. ${cause ?? `One batch has taken over ${context.health.patienceMs / 1000} s.`}`;
}

async function look({ runtime, health }: Context, { name, source }: Stage): Promise<void> {
  try {
    const cursors = (await runtime.log.cursors?.(name, source)) ?? [];
    health.noteWaiting(
      name,
      cursors.map(({ offset, isBehind }) => (isBehind ? offset : undefined)),
    );
  } catch (error) {
    health.noteUnseen(name, (error as Error).message);
  }
}
