import { MapIcon, RotateCw } from 'lucide-preact';
import type { JSX } from 'preact';
import { STREETS_ORIGIN } from '../../../schemas/streets.ts';
import { chooseStreets, retryStreets, streets, wantsStreets } from '../state/streets.ts';
import { Button } from './buttons.tsx';
import { Message } from './message.tsx';

const HOST = new URL(STREETS_ORIGIN).host;
const PROBLEMS: Partial<Record<typeof streets.value, string>> = {
  failed: `The streets did not load. Check that this browser can reach ${HOST}.`,
  patchy: `Some streets did not load from ${HOST}.`,
};

export function StreetSwitch(): JSX.Element {
  const isOn = wantsStreets.value;
  const problem = PROBLEMS[streets.value];
  return (
    <div class="street-switch floating">
      <button
        type="button"
        aria-label={isOn ? 'Hide streets' : 'Show streets'}
        aria-describedby={isOn ? undefined : 'street-host'}
        aria-busy={streets.value === 'loading'}
        title={`OpenFreeMap draws them, so ${HOST} sees which places you look at.`}
        onClick={() => chooseStreets(!isOn)}
      >
        <MapIcon size={17} />
        <span>
          <strong>{isOn ? 'Hide streets' : 'Show streets'}</strong>
          {!isOn && <small id="street-host">Calls {HOST}</small>}
        </span>
      </button>
      <Message warning={problem} />
      {problem && (
        <Button icon={RotateCw} onClick={retryStreets}>
          Try again
        </Button>
      )}
    </div>
  );
}
