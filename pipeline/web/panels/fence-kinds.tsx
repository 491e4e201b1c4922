import { Circle, Globe, Pentagon, Radar, Route } from 'lucide-preact';
import type { JSX } from 'preact';
import { Row } from '../parts/rows.tsx';
import { Sheet } from '../parts/sheet.tsx';
import { type Detail, replace } from '../state/navigation.ts';

const KINDS = [
  { icon: Circle, title: 'Circle', subtitle: 'Around a place', opens: { kind: 'draw', shape: 'circle' } },
  {
    icon: Pentagon,
    title: 'Polygon',
    subtitle: 'A site or a district',
    opens: { kind: 'draw', shape: 'polygon' },
  },
  { icon: Route, title: 'Corridor', subtitle: 'Along a route', opens: { kind: 'draw', shape: 'corridor' } },
  {
    icon: Globe,
    title: 'Everywhere',
    subtitle: 'For speed, idling, alarms or silence',
    opens: { kind: 'new-fence', place: { everywhere: true } },
  },
  {
    icon: Radar,
    title: 'Around vehicles',
    subtitle: 'A circle that moves with them',
    opens: { kind: 'new-fence', place: { around: {}, radiusMeters: 100 } },
  },
] satisfies { opens: Detail; [shown: string]: unknown }[];

export function FenceKinds(): JSX.Element {
  return (
    <Sheet title="New fence" subtitle="Where does it apply?">
      <ul class="rows">
        {KINDS.map(({ opens, ...shown }) => (
          <Row key={shown.title} {...shown} onOpen={() => replace(opens)} />
        ))}
      </ul>
    </Sheet>
  );
}
