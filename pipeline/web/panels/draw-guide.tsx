import { Crosshair } from 'lucide-preact';
import type { JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { liveMap } from '../map/camera.ts';
import { type DrawnKind, drawShape, shapeInMiddle } from '../map/drawing.ts';
import { Button } from '../parts/buttons.tsx';
import { Message } from '../parts/message.tsx';
import { Sheet } from '../parts/sheet.tsx';
import type { Shape } from '../state/draft.ts';
import { replace } from '../state/navigation.ts';

const STEPS: Record<DrawnKind, string[]> = {
  circle: ['Click the map where its centre goes.', 'Click again where its edge goes.'],
  polygon: ['Click the map at each corner.', 'Click the first corner again, or press Enter, to finish.'],
  corridor: ['Click the map along the route.', 'Click the last point again, or press Enter, to finish.'],
};

export function DrawGuide({ shape }: { shape: DrawnKind }): JSX.Element {
  // An address can name anything.
  const kind = Object.hasOwn(STEPS, shape) ? shape : 'circle';
  const map = liveMap.value;
  useLayoutEffect(() => map && drawShape(map, kind, describe), [map]);
  return (
    <Sheet title={`Draw a ${kind}`}>
      <ol class="steps">
        {[...STEPS[kind], 'Name it, and choose whom it notifies.'].map((step) => (
          <li key={step}>{step}</li>
        ))}
      </ol>
      {map ? (
        <Button icon={Crosshair} onClick={() => describe(shapeInMiddle(map, kind))}>
          Place one in the middle of the map
        </Button>
      ) : (
        <Message warning="Drawing needs the map. You can still import a file." />
      )}
    </Sheet>
  );
}

function describe(place: Shape): void {
  replace({ kind: 'new-fence', place });
}
