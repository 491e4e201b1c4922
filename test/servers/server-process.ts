import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdtempSync, readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const START_LIMIT_MS = 180_000;
const STOP_LIMIT_MS = 60_000;
const POLL_MS = 100;
const LOG_TAIL_CHARACTERS = 4000;

export interface Server {
  /** Holds the data and `server.log`. */
  readonly folder: string;
  /** Starts it again on the same port and data, and resolves once it answers. */
  start(): Promise<void>;
  /** A clean shutdown. The data stays. */
  stop(): Promise<void>;
  /** SIGKILL, as in a crash. The data stays. */
  kill(): Promise<void>;
  /** SIGSTOP: as on a machine that has died, its connections stay open and silent. `kill` ends that. */
  freeze(): void;
  /** Kills it and deletes its data. */
  remove(): Promise<void>;
}

export interface Launch {
  command: string;
  args: string[];
  env?: NodeJS.ProcessEnv;
  user?: { uid: number; gid: number };
  /** Rejects until the server takes requests. */
  probe(): Promise<unknown>;
}

/** Starts a server in a temporary folder that `prepare` fills. Neither outlives this process. */
export async function startServer(
  name: string,
  prepare: (folder: string) => Promise<Launch>,
): Promise<Server> {
  const folder = mkdtempSync(join(tmpdir(), `fenceline-${name}-`));
  // The pause lets the server die first, so that it writes nothing back.
  const sweeper = runWhenWeDie('sleep 2; rm -rf "$1"', folder);
  let running: Running | undefined;

  const end = async (signal: NodeJS.Signals): Promise<void> => {
    await running?.end(signal);
    running = undefined;
  };
  const remove = async (): Promise<void> => {
    await end('SIGKILL');
    await rm(folder, { recursive: true, force: true });
    sweeper.kill();
  };

  try {
    const launch = await prepare(folder);
    const start = async (): Promise<void> => {
      if (!running || running.hasEnded()) running = await run(launch, folder);
      await untilReady(name, launch, running);
    };
    await start();
    const freeze = (): void => running?.send('SIGSTOP');
    return { folder, start, freeze, stop: () => end('SIGTERM'), kill: () => end('SIGKILL'), remove };
  } catch (error) {
    await remove();
    throw error;
  }
}

interface Running {
  hasEnded(): boolean;
  logTail(): string;
  send(signal: NodeJS.Signals): void;
  end(signal: NodeJS.Signals): Promise<void>;
}

async function run({ command, args, env, user }: Launch, folder: string): Promise<Running> {
  const log = join(folder, 'server.log');
  appendFileSync(log, '');
  // A process group of its own, because Elasticsearch's launcher starts the real server as a child.
  const child = spawn(command, args, { cwd: folder, env, ...user, detached: true });
  await once(child, 'spawn');
  const group = -Number(child.pid);
  const killer = runWhenWeDie('kill -s KILL -- "$1"', String(group));
  for (const output of [child.stdout, child.stderr]) output.on('data', (text) => appendFileSync(log, text));

  let hasEnded = false;
  // Unlike 'exit', 'close' waits for every process that shares the output.
  const closed = once(child, 'close').then(() => {
    hasEnded = true;
    killer.kill();
  });
  const send = (signal: NodeJS.Signals): void => {
    try {
      if (!hasEnded) process.kill(group, signal);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
    }
  };
  return {
    hasEnded: () => hasEnded,
    send,
    logTail: () => readFileSync(log, 'utf8').slice(-LOG_TAIL_CHARACTERS),
    async end(signal: NodeJS.Signals): Promise<void> {
      send(signal);
      const deadline = setTimeout(send, STOP_LIMIT_MS, 'SIGKILL');
      await closed;
      clearTimeout(deadline);
    },
  };
}

async function untilReady(name: string, launch: Launch, running: Running): Promise<void> {
  const deadline = Date.now() + START_LIMIT_MS;
  for (;;) {
    try {
      await launch.probe();
      return;
    } catch (cause) {
      if (running.hasEnded() || Date.now() > deadline) {
        throw new Error(`${name} did not start. Its log ends:\n${running.logTail()}`, { cause });
      }
      await sleep(POLL_MS);
    }
  }
}

/** An exit handler would miss SIGKILL; a shell that waits for our end of a pipe to close does not. */
function runWhenWeDie(script: string, argument: string): ChildProcess {
  const shell = spawn('sh', ['-c', `read -r line; ${script}`, 'sh', argument], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  shell.unref();
  return shell;
}
