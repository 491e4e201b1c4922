import { useEffect, useRef, useState } from 'preact/hooks';
import { FencelineError } from '../../client/connection.ts';
import { markStale } from '../state/freshness.ts';
import { api, type Query } from './api.ts';
import { type Poll, poll } from './poll.ts';

const REFRESH_MS = 2500;
/** A request that is hard work for the server is repeated less often. */
const REST_SHARES = 5;
const MAX_REST_MS = 15_000;

export interface Resource<Value> {
  value?: Value;
  /** Why the latest request failed. Beside a value, it means that the value is old. */
  error?: string;
  /** The server says that there is no such thing, as opposed to not answering. */
  isMissing?: boolean;
  refresh(): void;
}

/** Keeps an answer fresh while its component shows. The last one stays through a lost connection. */
export function useResource<Value>(path: string, query: Query = {}, refreshMs = REFRESH_MS): Resource<Value> {
  const key = JSON.stringify([path, query]);
  const [state, setState] = useState<Omit<Resource<Value>, 'refresh'> & { key: string }>();
  const polling = useRef<Poll>(undefined);
  useEffect(() => {
    let isCurrent = true;
    let value: Value | undefined;
    let tookMs = 0;
    const load = async (): Promise<void> => {
      let error: string | undefined;
      let isMissing = false;
      const startMs = performance.now();
      try {
        value = await api<Value>(path, { query });
      } catch (thrown) {
        isMissing = thrown instanceof FencelineError && thrown.status === 404;
        if (isMissing) value = undefined;
        error = (thrown as Error).message;
      }
      tookMs = performance.now() - startMs;
      if (!isCurrent) return;
      markStale(load, error !== undefined && value !== undefined);
      setState({ key, value, error, isMissing });
    };
    polling.current = poll(load, () => Math.max(refreshMs, Math.min(REST_SHARES * tookMs, MAX_REST_MS)));
    return () => {
      isCurrent = false;
      markStale(load, false);
      polling.current?.stop();
    };
  }, [key]);
  return { ...(state?.key === key ? state : {}), refresh: () => polling.current?.now() };
}

/** Loads a resource again at once whenever a count of this page's own edits goes up. */
export function useRefreshAfter({ refresh }: Resource<unknown>, editCount: number): void {
  const seen = useRef(editCount);
  useEffect(() => {
    if (seen.current !== editCount) refresh();
    seen.current = editCount;
  }, [editCount]);
}

export interface Action {
  isBusy: boolean;
  error?: string;
  run(task: () => Promise<void>): void;
}

/** Something that the user asked for: one at a time, with the reason kept if it fails. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ isBusy: false });
  const run = (task: () => Promise<void>): void => {
    if (state.isBusy) return;
    setState({ isBusy: true });
    task().then(
      () => setState({ isBusy: false }),
      (error: Error) => setState({ isBusy: false, error: error.message }),
    );
  };
  return { ...state, run };
}
