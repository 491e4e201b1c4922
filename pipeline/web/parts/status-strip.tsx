import type { JSX } from 'preact';
import { isStale } from '../state/freshness.ts';
import { open } from '../state/navigation.ts';
import { isConnected, positionsPerSecond, status } from '../state/status.ts';
import { figure } from '../text/figures.ts';

export function StatusStrip(): JSX.Element {
  const { vehicles, lag, rejected, problems = [] } = status.value ?? {};
  if (!isConnected.value) {
    return (
      <div class="strip floating offline" role="alert">
        <span class="pulse danger">Reconnecting</span>
        <span>The map shows what was last known. If this lasts, check that Fenceline is running.</span>
      </div>
    );
  }
  const state =
    problems.length > 0 ? 'Trouble' : isStale.value ? 'Out of date' : status.value ? 'Live' : 'Connecting';
  const figures = {
    Vehicles: vehicles,
    'Positions/s': positionsPerSecond.value,
    Lag: lag,
    Rejected: rejected,
  };
  return (
    <button
      type="button"
      class="strip floating"
      title="Pipeline status and rejected inputs"
      onClick={() => open({ kind: 'status' })}
    >
      <span class={`pulse ${state === 'Live' ? 'good' : 'warning'}`}>{state}</span>
      {Object.entries(figures).map(([name, value]) => (
        <span key={name} class={`gauge ${name === 'Rejected' && value ? 'raised' : ''}`}>
          <strong>{figure(value)}</strong> {name}
        </span>
      ))}
    </button>
  );
}
