import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Client } from './client.ts';
import { freePort } from './servers/free-port.ts';

export const FENCELINE = fileURLToPath(new URL('../bin/fenceline.js', import.meta.url));
export const ADMIN_KEY = 'admin-key-for-tests';

export type Environment = Record<string, string>;

/** Gives the variables for a fresh deployment: `embedded`, or `clusterEnvironment` in a cluster test. */
export type Deploy = () => Environment;

export const embedded: Deploy = () => ({});

/** A real `fenceline serve` process, and a client with its admin key. */
export class TestServer extends Client {
  /** All that it has printed, over all its lives. */
  output = '';
  readonly environment: Environment;
  /** The `fenceline` command that it starts. */
  program = FENCELINE;
  #process;

  constructor(port: number, environment: Environment) {
    super(`http://127.0.0.1:${port}`, ADMIN_KEY);
    this.environment = { FENCELINE_PORT: String(port), FENCELINE_ADMIN_KEY: ADMIN_KEY, ...environment };
  }

  get pid(): number {
    return this.#process.pid;
  }

  /** Also starts it again, on the same port and data. Resolves once it listens. */
  async start() {
    const child = spawn(process.execPath, [this.program, 'serve'], {
      env: { ...process.env, ...this.environment },
    });
    this.#process = child;
    const killChild = () => child.kill('SIGKILL');
    process.once('exit', killChild);
    child.once('exit', () => process.off('exit', killChild));
    await new Promise((resolve, reject) => {
      for (const stream of [child.stdout, child.stderr]) {
        stream.on('data', (text) => {
          this.output += text;
          if (String(text).includes('Fenceline is ')) resolve(undefined);
        });
      }
      child.once('close', (code) => reject(new Error(`The server ended with ${code}:\n${this.output}`)));
    });
  }

  /** Resolves to the exit code. */
  async stop(signal: NodeJS.Signals = 'SIGTERM') {
    const child = this.#process;
    if (child.exitCode === null && child.signalCode === null) {
      child.kill(signal);
      await once(child, 'exit');
    }
    return child.exitCode;
  }

  async kill() {
    await this.stop('SIGKILL');
  }

  async restart(signal: NodeJS.Signals = 'SIGTERM') {
    await this.stop(signal);
    await this.start();
  }

  /** Ends it and deletes its data. */
  async remove() {
    await this.kill();
    rmSync(this.environment.FENCELINE_DATA, { recursive: true, force: true });
    if (this.environment.FENCELINE_KAFKA_BROKERS) {
      await (await import('./remove-deployment.ts')).removeDeployment(this.environment);
    }
  }
}

export async function startServer(environment: Environment = {}) {
  const server = await prepareServer(environment);
  await server.start();
  return server;
}

export async function prepareServer(environment: Environment = {}) {
  return new TestServer(await freePort(), {
    FENCELINE_DATA: environment.FENCELINE_DATA ?? mkdtempSync(join(tmpdir(), 'fenceline-data-')),
    FENCELINE_KAFKA_PARTITIONS: '3',
    FENCELINE_KAFKA_SESSION_SECONDS: '6',
    ...environment,
  });
}

/** Runs a command to its end. */
export async function runCommand(args: string[], environment: Environment = {}, input = '') {
  const child = spawn(process.execPath, [FENCELINE, ...args], { env: { ...process.env, ...environment } });
  child.stdin.on('error', () => {}).end(input);
  const [stdout, stderr] = [child.stdout, child.stderr].map((stream) => stream.toArray());
  const [code] = await once(child, 'close');
  return {
    code,
    stdout: Buffer.concat(await stdout).toString(),
    stderr: Buffer.concat(await stderr).toString(),
  };
}

/** Tries until the attempt gives something truthy without throwing, and returns that. */
export async function eventually<Result>(attempt: () => Result | Promise<Result>, limitMs = 50_000) {
  const deadlineMs = Date.now() + limitMs;
  for (; ; await sleep(50)) {
    try {
      const result = await attempt();
      if (result) return result;
      throw new Error(`Never came true: ${attempt}`);
    } catch (error) {
      if (Date.now() > deadlineMs) throw error;
    }
  }
}
