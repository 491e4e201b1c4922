import { Command } from 'commander';
import type { Status } from '../../schemas/status.ts';
import { ApiClient, addClientOptions, type ClientOptions } from './api-client.ts';

const COUNTS = ['positions', 'late', 'alerts', 'rejected', 'vehicles', 'fences', 'lag'] as const;

export function statusCommand(): Command {
  const command = new Command('status').description(
    "show a server's counts, lag and health; exits 1 on a problem",
  );
  return addClientOptions(command)
    .option('--json', 'as GET /v1/status gives it')
    .action(async (options: ClientOptions & { json?: boolean }): Promise<void> => {
      const status = await new ApiClient(options).status();
      console.log(options.json ? JSON.stringify(status) : describe(status));
      if (status.problems.length > 0) process.exitCode = 1;
    });
}

function describe(status: Status): string {
  const line = (name: string, value: string | number | null): string =>
    `${name.padEnd(20)}${value?.toLocaleString('en-US') ?? 'unknown'}`;
  const behind = Object.entries(status.stages ?? {}).filter(([, lag]) => lag !== 0);
  return [
    line('runtime', status.runtime),
    ...COUNTS.map((name) => line(name, status[name])),
    ...behind.map(([stage, lag]) => line(`  ${stage}`, lag)),
    ...status.problems.map(({ name, problem }) => line(name, problem)),
  ].join('\n');
}
