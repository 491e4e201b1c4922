import { Navigation, Plus } from 'lucide-preact';
import type { JSX } from 'preact';
import { Button } from '../parts/buttons.tsx';
import { Empty } from '../parts/message.tsx';
import { open } from '../state/navigation.ts';
import { mayEdit } from '../state/session.ts';

export function NoVehicles(): JSX.Element {
  return (
    <Empty icon={Navigation} title="No vehicles yet">
      {mayEdit.value ? (
        <>
          <p>A vehicle appears with its first position. Add one, and connect a phone to it with a QR code.</p>
          <Button look="primary" icon={Plus} onClick={() => open({ kind: 'add-vehicle' })}>
            Add your first vehicle
          </Button>
          <p>
            Trackers and programs report through <a href="docs">the API</a>.
          </p>
        </>
      ) : (
        <p>Ask an admin to add your vehicles. Each appears here with its first position.</p>
      )}
    </Empty>
  );
}
