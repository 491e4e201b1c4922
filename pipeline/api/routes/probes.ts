import { collectDefaultMetrics, Gauge } from 'prom-client';
import type { Context } from '../../stream/context.ts';
import { ownHoldups, watchStages } from '../../stream/stage-problems.ts';
import { STAGES, type Stage } from '../../stream/stages.ts';
import type { Api } from '../api.ts';
import { sendProblem } from '../problems.ts';
import { findProblems, isVital, needsHistory, stageLags } from '../status.ts';

/** These need no key, and tell nothing about any owner, vehicle or fence. */
export function probeRoutes(api: Api, context: Context): void {
  const { runtime, metrics } = context;
  const tags = ['Status'];
  api.get('/healthz', { schema: { tags, summary: 'Whether the process is alive' } }, () => ({
    status: 'ok',
  }));
  api.get('/readyz', { schema: { tags, summary: 'Whether it can take work' } }, async (_request, reply) => {
    const problems = await findProblems(context, await runtime.check(), {});
    const down = [
      ...problems.filter(isVital),
      ...context.stages.filter((stage) => makesUnready(context, stage)),
    ];
    if (down.length > 0)
      return sendProblem(reply, 503, `Not working: ${namesOf(down).join(', ')}. /v1/status says why.`);
    return { status: 'ready', problems: problems.length > 0 ? namesOf(problems) : undefined };
  });
  if (context.settings.cluster) {
    const stopWatching = watchStages(context);
    api.addHook('onClose', async () => stopWatching());
  }
  addGauges(context);
  api.get('/metrics', { schema: { tags, summary: 'Metrics for Prometheus' } }, async (_request, reply) =>
    reply.type(metrics.contentType).send(await metrics.metrics()),
  );
}

/**
 * Only a process's own stages count, since taking it out of service mends no other's. One that serves the API goes on
 * taking positions for as long as it can judge them. Alerts flow without the history, so a wait for that never counts.
 */
function makesUnready(context: Context, stage: Stage): boolean {
  if (context.settings.roles.includes('api') && stage.name !== STAGES.geofence.name) return false;
  return ownHoldups(context, stage).some(({ task }) => task === 'reading' || !needsHistory(stage));
}

function namesOf(parts: readonly { name: string }[]): string[] {
  return parts.map(({ name }) => name);
}

function addGauges(context: Context): void {
  const registers = [context.metrics];
  collectDefaultMetrics({ register: context.metrics });
  new Gauge({
    name: 'fenceline_lag',
    help: 'Work that waits for a stage, whichever process runs it',
    labelNames: ['stage'],
    registers,
    async collect(): Promise<void> {
      for (const [stage, lag] of Object.entries(await stageLags(context, 0)))
        this.set({ stage }, lag ?? Number.NaN);
    },
  });
  new Gauge({
    name: 'fenceline_healthy',
    help: '1 while a server, a file or a stage works',
    labelNames: ['part'],
    registers,
    async collect(): Promise<void> {
      const healths = await context.runtime.check();
      const problems = await findProblems(context, healths, {});
      this.reset();
      for (const { name } of [...healths, ...context.stages]) this.set({ part: name }, 1);
      for (const { name } of problems) this.set({ part: name }, 0);
    },
  });
}
