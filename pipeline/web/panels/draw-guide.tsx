import { Crosshair } from 'lucide-preact';
import type { JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { liveMap } from '../map/camera.ts';
import { drawShape, shapeInMiddle } from '../map/drawing.ts';
import { Button } from '../parts/buttons.tsx';
import { Message } from '../parts/message.tsx';
import { Sheet } from '../parts/sheet.tsx';
import type { Shape } from '../state/draft.ts';
import { replace } from '../state/navigation.ts';

const STEPS = {
  circle: ['Click the map where its centre goes.', 'Click again where its edge goes.'],
  polygon: ['Click the map at each corner.', 'Click the first corner again, or press Enter, to finish.'],
};

export function DrawGuide({ kind }: { kind: 'circle' | 'polygon' }): JSX.Element {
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

function describe(shape: Shape): void {
  replace({ kind: 'new-fence', shape });
}
