import { errorMonitor } from 'node:events';
import { createRequire } from 'node:module';
import { type MessagePort, parentPort, Worker, workerData } from 'node:worker_threads';
import { Refusal, type RefusalKind } from '../../schemas/refusal.ts';

/** The threads keep their data in typed arrays, so a large young generation would only take up memory. */
const RESOURCE_LIMITS = { maxYoungGenerationSizeMb: 8 };
const MAX_HALT_WAIT_MS = 5000;

type Method = (...parameters: never[]) => unknown;
type Methods<Api> = { [Name in keyof Api]: Method };

interface Request {
  id: number;
  method: string;
  parameters: unknown[];
}

interface Reply {
  id: number;
  result?: unknown;
  error?: { message: string; stack?: string; kind?: RefusalKind; field?: string };
}

/**
 * Calls the methods of an object that `serveThread` runs in a worker thread. Arguments and results are copied. The
 * exception is a Uint8Array result: its whole buffer is transferred, and the thread can no longer use it.
 */
export class ThreadClient<Api extends Methods<Api>> {
  readonly #worker: Worker;
  /**
   * The calls that await a reply, by request id. This is not a Map, because a Map replaces its internal table as
   * entries come and go. The old tables would keep those entries, and through them whole HTTP requests, in memory
   * until the next full garbage collection.
   */
  readonly #waiting: ({ resolve(result: never): void; reject(error: Error): void } | undefined)[] = [];
  readonly #freeIds: number[] = [];
  #isClosed = false;

  /** `builtPath` is the thread's entry file below dist/: Node 20 cannot start a thread on TypeScript. */
  constructor(builtPath: string, startData?: unknown) {
    const file = createRequire(import.meta.url).resolve(`#built/${builtPath}`);
    // There is no 'error' listener on purpose, so a thread that dies ends the process. A restart recovers from
    // that, but a process that ran on without the thread would not.
    this.#worker = new Worker(file, { workerData: startData, resourceLimits: RESOURCE_LIMITS });
    this.#worker.on('message', (reply: Reply) => this.#settle(reply));
    const haltThread = (): void => halt(this.#worker);
    // This listener must run first, because another one may delete the thread's files.
    process.prependListener('exit', haltThread);
    for (const event of ['exit', errorMonitor])
      this.#worker.once(event, () => process.off('exit', haltThread));
  }

  call<Name extends keyof Api & string>(
    method: Name,
    ...parameters: Parameters<Api[Name]>
  ): Promise<Awaited<ReturnType<Api[Name]>>> {
    if (this.#isClosed) return Promise.reject(stopping());
    return new Promise((resolve, reject) => {
      const id = this.#freeIds.pop() ?? this.#waiting.length;
      this.#worker.postMessage({ id, method, parameters } satisfies Request);
      this.#waiting[id] = { resolve, reject };
    });
  }

  /** Ends the thread without waiting for its background work. Tell it to close its database first. */
  async close(): Promise<void> {
    if (!this.#isClosed) halt(this.#worker);
    this.#isClosed = true;
    await this.#worker.terminate();
    for (const call of this.#waiting.splice(0)) call?.reject(stopping());
  }

  #settle({ id, result, error }: Reply): void {
    const call = this.#waiting[id];
    this.#waiting[id] = undefined;
    this.#freeIds.push(id);
    if (!error) call?.resolve(result as never);
    else if (error.kind) call?.reject(new Refusal(error.kind, error.message, error.field));
    else call?.reject(Object.assign(new Error(error.message), { stack: error.stack }));
  }
}

/** Call this in a thread's entry file. `open` runs at the first call, and if it throws, that call gets the error. */
export function serveThread<StartData, Api extends Methods<Api>>(
  open: (startData: StartData) => Api,
  explain = (error: Error): Error => error,
): void {
  const port = parentPort as MessagePort;
  let api: Record<string, (...parameters: unknown[]) => unknown> | undefined;
  port.on('message', async (message: Request | Int32Array) => {
    if (message instanceof Int32Array) return stayHalted(message);
    const { id, method, parameters } = message;
    try {
      api ??= open(workerData) as NonNullable<typeof api>;
      const result = await api[method](...parameters);
      port.postMessage(
        { id, result } satisfies Reply,
        result instanceof Uint8Array ? [result.buffer as ArrayBuffer] : [],
      );
    } catch (thrown) {
      const error = explain(thrown as Error);
      const { kind, field } = error as Partial<Refusal>;
      port.postMessage({
        id,
        error: { message: error.message, stack: error.stack, kind, field },
      } satisfies Reply);
    }
  });
}

/**
 * Blocks a thread between two calls, so that it is safe to end. If Node ends a thread while it is inside SQLite's
 * binding, the whole process aborts.
 */
function halt(worker: Worker): void {
  const isHalted = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  worker.postMessage(isHalted);
  Atomics.wait(isHalted, 0, 0, MAX_HALT_WAIT_MS);
}

function stayHalted(isHalted: Int32Array): void {
  Atomics.store(isHalted, 0, 1);
  Atomics.notify(isHalted, 0);
  // Block for ever, so that none of the thread's timers runs either.
  Atomics.wait(isHalted, 0, 1);
}

function stopping(): Refusal {
  return new Refusal('unavailable', 'The server is stopping. Try again shortly.');
}
