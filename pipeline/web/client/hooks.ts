import { useEffect, useRef, useState } from 'preact/hooks';
import { FencelineError } from '../../client/connection.ts';
import { api, type Query } from './api.ts';
import { type Poll, poll } from './poll.ts';

const REFRESH_MS = 2500;

export interface Resource<Value> {
  value?: Value;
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
    const load = async (): Promise<void> => {
      let error: string | undefined;
      let isMissing = false;
      try {
        value = await api<Value>(path, { query });
      } catch (thrown) {
        isMissing = thrown instanceof FencelineError && thrown.status === 404;
        if (isMissing) value = undefined;
        if (value === undefined) error = (thrown as Error).message;
      }
      if (isCurrent) setState({ key, value, error, isMissing });
    };
    polling.current = poll(load, () => refreshMs);
    return () => {
      isCurrent = false;
      polling.current?.stop();
    };
  }, [key]);
  return { ...(state?.key === key ? state : {}), refresh: () => polling.current?.now() };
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
