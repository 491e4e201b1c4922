import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Refusal } from '../../schemas/refusal.ts';
import type { Context } from '../stream/context.ts';
import type { Topology } from '../stream/topology.ts';
import type { OptionValues } from './given-options.ts';
import { readSettings } from './read-settings.ts';
import { type Server, startServer } from './start-server.ts';

export interface DemoServer {
  url: string;
  key: string;
  context: Context;
}

/** An embedded server that lives as long as the process, in a folder that is deleted when it exits. */
export async function startDemoServer(
  values: OptionValues,
  topologies: readonly Topology[],
): Promise<DemoServer> {
  const given = readSettings({ ...values, logLevel: values.logLevel || 'warn' });
  const key = given.adminKey ?? `demo-${randomBytes(16).toString('base64url')}`;
  const folder = mkdtempSync(join(tmpdir(), 'fenceline-demo-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  const start = (port: number): Promise<Server> =>
    startServer({ ...given, port, adminKey: key, dataDirectory: folder, isDemo: true }, topologies);
  const { url, context } = await start(given.port).catch((error: unknown) => {
    const isDefaultTaken = !values.port && error instanceof Refusal && error.kind === 'conflict';
    if (isDefaultTaken) return start(0);
    throw error;
  });
  return { url: url as string, key, context };
}
