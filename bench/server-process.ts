import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';

const CLOCK_TICK_MS = 10;

/** A server under test. The figures about it come from /proc, so they need Linux. */
export class ServerProcess {
  readonly #child: ChildProcess;
  readonly ready: Promise<void>;

  constructor(command: string, args: string[], readyTexts: string[], environment: NodeJS.ProcessEnv) {
    const child = spawn(command, args, { env: environment });
    this.#child = child;
    const kill = (): void => void child.kill('SIGKILL');
    process.once('exit', kill);
    child.once('exit', () => process.off('exit', kill));
    this.ready = new Promise((resolve, reject) => {
      let output = '';
      for (const stream of [child.stdout, child.stderr]) {
        stream.on('data', (text: Buffer) => {
          output = (output + text).slice(-4000);
          if (readyTexts.every((readyText) => output.includes(readyText))) resolve();
          if (text.includes('"level":"error"')) process.stderr.write(text);
        });
      }
      child.once('error', reject).once('close', () => reject(new Error(`${command} ended:\n${output}`)));
    });
  }

  get residentMegabytes(): number {
    return this.#megabytes('VmRSS');
  }

  get peakMegabytes(): number {
    return this.#megabytes('VmHWM');
  }

  get processorMs(): number {
    const fields = readFileSync(`/proc/${this.#child.pid}/stat`, 'utf8').split(') ')[1].split(' ');
    return (Number(fields[11]) + Number(fields[12])) * CLOCK_TICK_MS;
  }

  async stop(signal: NodeJS.Signals): Promise<void> {
    if (this.#child.kill(signal)) await once(this.#child, 'exit');
  }

  #megabytes(field: string): number {
    const status = readFileSync(`/proc/${this.#child.pid}/status`, 'utf8');
    return Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1]) / 1024;
  }
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
