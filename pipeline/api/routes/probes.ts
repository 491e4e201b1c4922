import { collectDefaultMetrics, Gauge } from 'prom-client';
import type { Context } from '../../stream/context.ts';
import type { Api } from '../api.ts';
import { sendProblem } from '../problems.ts';
import { stageLags } from '../status.ts';

/** Alerts flow without Elasticsearch, so a process stays in service while that is down. */
const NEEDED_FOR_READY = ['storage', 'kafka', 'redis'];

/** These need no key, and tell nothing about any owner, vehicle or fence. */
export function probeRoutes(api: Api, context: Context): void {
  const { runtime, metrics } = context;
  const tags = ['Status'];
  api.get('/healthz', { schema: { tags, summary: 'Whether the process is alive' } }, () => ({
    status: 'ok',
  }));
  api.get('/readyz', { schema: { tags, summary: 'Whether it can take work' } }, async (_request, reply) => {
    const down = (await runtime.check()).filter(
      ({ name, problem }) => problem && NEEDED_FOR_READY.includes(name),
    );
    if (down.length === 0) return { status: 'ready' };
    return sendProblem(
      reply,
      503,
      `Not working: ${down.map(({ name }) => name).join(', ')}. /v1/status says why.`,
    );
  });
  addGauges(context);
  api.get('/metrics', { schema: { tags, summary: 'Metrics for Prometheus' } }, async (_request, reply) =>
    reply.type(metrics.contentType).send(await metrics.metrics()),
  );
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
    help: '1 while a server or file that we depend on works',
    labelNames: ['part'],
    registers,
    async collect(): Promise<void> {
      const healths = await context.runtime.check();
      this.reset();
      for (const { name, problem } of healths) this.set({ part: name }, problem ? 0 : 1);
    },
  });
}
