import { Navigation } from 'lucide-preact';
import type { JSX } from 'preact';
import { Empty } from '../parts/message.tsx';
import { session } from '../state/session.ts';

const EXAMPLE = `curl ${new URL('v1/positions', location.href)} \\
  -H "Authorization: Bearer $KEY" \\
  -d '{"vehicleId": "van-1",
       "lat": 51.5, "lon": -0.12}'`;

export function NoVehicles(): JSX.Element {
  return (
    <Empty icon={Navigation} title="No vehicles yet">
      {session.value?.role === 'admin' ? (
        <>
          <p>A vehicle appears with its first position. Send one, with your key for $KEY:</p>
          <pre>{EXAMPLE}</pre>
          <p>
            Or point a phone's tracker app here, or drive a made-up fleet with <code>fenceline simulate</code>
            .
          </p>
        </>
      ) : (
        <p>Ask an admin to add your vehicles. Each appears here with its first position.</p>
      )}
    </Empty>
  );
}
