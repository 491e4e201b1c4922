import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { finishWithin, TimeoutError, within } from '../../../concurrency/deadline.ts';
import { every } from '../../../concurrency/every.ts';
import { retryUntilDone } from '../../../concurrency/retry.ts';
import { sharedCall } from '../../../concurrency/shared-call.ts';
import type { Stop } from '../../../ports/log.ts';
import { redisKey } from '../redis-connection.ts';
import { type Argument, defineScripts } from '../redis-scripts.ts';
import { STORE_SCRIPTS } from '../redis-store/scripts.ts';
import { CatchUp, type Servers } from './catch-up.ts';
import { keepingLease, type Run, type ScriptName, withToken } from './lease.ts';
import { type Change, roundRecords } from './rounds.ts';
import { CHANGELOG_SCRIPTS, WRONG_EPOCH } from './scripts.ts';

const ROUND_INTERVAL_MS = 500;
const LEASE_POLL_MS = { round: 5, check: 50 };
const MAX_CHECK_WAIT_MS = 8000;
const LAST_ROUND_MS = 2000;
const NOT_WHOLE = 'Redis may have lost data, and is being brought up to date from Kafka';

type Part = [source: Buffer, fields: Buffer[], values: (Buffer | null)[]];
type Taken = [outcome: Buffer, takes: number, acked: number, offset: number, number: number, parts: Part[]];

/** A time during which Redis has lost nothing, as far as this process can tell. */
interface Session {
  readonly run: Run;
}

/**
 * Keeps a copy of the store in a compacted topic, and brings Redis up to it after a loss. Redis notes which fields
 * change. One process at a time takes their values, all at one instant, and appends them as a round.
 *
 * Redis loses its last writes only by a restart or a failover, which ends the connection, and if it is emptied it loses
 * its epoch. After either, no script runs until Redis has been compared with the topic.
 */
export class Changelog {
  readonly #servers: Servers;
  readonly #scripts: Run;
  readonly #listeners = new Set<() => void>();
  readonly #ship = sharedCall(() => this.#shipChanges());
  #session: Session | undefined;
  #checking: Promise<Session> | undefined;
  #closeCount = 0;
  #hasBacklog = false;
  #isStopping = false;

  constructor(servers: Servers) {
    this.#servers = servers;
    this.#scripts = defineScripts(servers.redis, { ...STORE_SCRIPTS, ...CHANGELOG_SCRIPTS });
    servers.redis.on('close', () => {
      this.#closeCount++;
      this.#session = undefined;
    });
  }

  /** Resolves once Redis holds all that the topic does, however long that takes. Then it copies changes until stopped. */
  async start(): Promise<Stop> {
    await retryUntilDone(() => this.#check(), {
      signal: new AbortController().signal,
      onFailure: (error, isWorthLogging): void => {
        const { message } = error as Error;
        // Waiting does not mend a missing right.
        if (/NOPERM|can't run|can't access|authoriz/i.test(message)) throw error;
        if (isWorthLogging)
          this.#servers.logger.warn(`Waiting to compare Redis with its changelog. ${message}`);
      },
    });
    const shipAll = async (): Promise<void> => {
      do await this.#ship();
      while (this.#hasBacklog && !this.#isStopping);
    };
    const stopRounds = every(ROUND_INTERVAL_MS, shipAll, this.#servers.logger);
    return async (): Promise<void> => {
      this.#isStopping = true;
      // Not awaited: it may be waiting for a server that is down.
      void stopRounds();
      if (this.#session) await finishWithin(LAST_ROUND_MS, this.#ship());
    };
  }

  onRecovery(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Throws while Redis is being compared with the topic, or rebuilt. */
  requireWhole(): void {
    if (!this.#session) throw new Error(NOT_WHOLE);
  }

  /** Runs a script on a Redis that has lost nothing. `afterwards` may wait; it fails too if Redis loses data meanwhile. */
  async run<Answer>(
    name: ScriptName,
    keys: readonly string[],
    args: readonly Argument[],
    afterwards?: (answer: Answer) => Promise<void> | undefined,
  ): Promise<Answer> {
    for (;;) {
      const session = this.#session ?? (await this.#awaitSession());
      let answer: Answer;
      try {
        answer = await session.run(name, keys, args);
      } catch (error) {
        if (!(error as Error).message.startsWith(WRONG_EPOCH)) throw error;
        if (this.#session === session) this.#session = undefined;
        continue;
      }
      await afterwards?.(answer);
      if (this.#session !== session)
        throw new Error('Redis went away or lost data, so the outcome is not known');
      return answer;
    }
  }

  /** Resolves once the urgent changes that were made before the call are in Kafka. */
  flush(): Promise<void> {
    return this.#ship();
  }

  #awaitSession(): Promise<Session> {
    return within(MAX_CHECK_WAIT_MS, this.#check()).catch((error) => {
      throw error instanceof TimeoutError ? new Error(NOT_WHOLE) : error;
    });
  }

  #check(): Promise<Session> {
    this.#checking ??= this.#openSession().finally(() => {
      this.#checking = undefined;
    });
    return this.#checking;
  }

  async #openSession(): Promise<Session> {
    const run = this.#withToken(randomUUID());
    while (!(await run('changelogLease', [], []))) await sleep(LEASE_POLL_MS.check);
    const closeCount = this.#closeCount;
    const epoch = await keepingLease(run, () =>
      new CatchUp(this.#servers, this.#onOneConnection(run)).complete(),
    );
    if (this.#closeCount !== closeCount) return this.#openSession();
    this.#session = { run: this.#withToken(epoch) };
    for (const listener of this.#listeners) listener();
    return this.#session;
  }

  async #shipChanges(): Promise<void> {
    for (let earlierTakes = Number.POSITIVE_INFINITY; ; ) {
      const id = randomUUID();
      const taken = await this.run<Taken>('changelogTake', [], [id, this.#isStopping ? 'hurry' : '']);
      const [outcome, takes, acked] = [String(taken[0]), taken[1], taken[2]];
      this.#hasBacklog = false;
      if (outcome === 'idle' || (outcome === 'round' && (await this.#shipRound(id, taken)))) return;
      // Another process's round serves as well, if it began after this call.
      if (outcome === 'busy' && acked > earlierTakes) return;
      earlierTakes = Math.min(earlierTakes, takes);
      await sleep(LEASE_POLL_MS.round);
    }
  }

  /** False if it has to be taken again. */
  #shipRound(id: string, [, , , offset, lastNumber, parts]: Taken): Promise<boolean> {
    const { log, endOffset } = this.#servers;
    const run = this.#withToken(id);
    const checkedRun = this.#onOneConnection(run);
    return keepingLease(run, async () => {
      const number = lastNumber + 1;
      const records = roundRecords({ id, number, changes: parts.flatMap(changesOf) });
      await log.append(records);
      let end = await endOffset();
      if (end !== offset + records.length) {
        const catchUp = new CatchUp(this.#servers, checkedRun, id);
        await catchUp.complete(offset + records.length);
        if (!catchUp.isRoundLogged) return false;
        end = catchUp.offset;
      }
      this.#hasBacklog = (await checkedRun<number>('changelogAck', [], [end, number])) === 1;
      return true;
    });
  }

  #withToken(token: string): Run {
    return withToken(this.#scripts, redisKey(this.#servers.settings, ''), token);
  }

  /** A Redis that comes back may still show the lease, and yet have lost what was written under it. */
  #onOneConnection(run: Run): Run {
    const closeCount = this.#closeCount;
    return async (name, keys, args) => {
      if (this.#closeCount !== closeCount) throw new Error('The connection to Redis was lost');
      return run(name, keys, args);
    };
  }
}

function changesOf([source, fields, values]: Part): Change[] {
  const start = `${source}/`;
  return fields.map((field, index) => ({ name: start + field, value: values[index] }));
}
