import { Circle, Globe, type LucideIcon, Pentagon, Radar, Route, Upload } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { FenceGeometry, FenceRule } from '../../../schemas/fence.ts';
import { showEverything, showShape } from '../map/camera.ts';
import { Button } from '../parts/buttons.tsx';
import { Empty } from '../parts/message.tsx';
import { Row, type Tone } from '../parts/rows.tsx';
import { MAX_ROWS, matching, SearchBox } from '../parts/search-box.tsx';
import { hasShape, type Place } from '../state/draft.ts';
import { fences } from '../state/in-view.ts';
import { open } from '../state/navigation.ts';
import { mayEdit, session } from '../state/session.ts';
import { status } from '../state/status.ts';
import { RULES, shapeName } from '../text/wording.ts';

export const RULE_TONES: Record<FenceRule, Tone> = {
  watch: 'info',
  'keep-in': 'good',
  'keep-out': 'warning',
};

const ICONS: Record<FenceGeometry['type'], LucideIcon> = {
  Point: Circle,
  LineString: Route,
  MultiLineString: Route,
  Polygon: Pentagon,
  MultiPolygon: Pentagon,
};

export function FenceList(): JSX.Element {
  const [search, setSearch] = useState('');
  const { items, isPartial } = fences.value;
  const found = matching(items, search, ({ id, name }) => [id, name]).toSorted((a, b) =>
    a.name.localeCompare(b.name),
  );
  return (
    <>
      {mayEdit.value && (
        <div class="toolbar actions">
          <Button icon={Circle} onClick={() => open({ kind: 'draw', shape: 'circle' })}>
            Circle
          </Button>
          <Button icon={Pentagon} onClick={() => open({ kind: 'draw', shape: 'polygon' })}>
            Polygon
          </Button>
          <Button icon={Upload} onClick={() => open({ kind: 'import' })}>
            Import
          </Button>
        </div>
      )}
      {items.length > 0 && (
        <SearchBox
          noun="fence"
          value={search}
          onValue={setSearch}
          count={found.length}
          isPartial={isPartial}
        />
      )}
      <div class="scroller">
        <ul class="rows" aria-label="Fences">
          {found.slice(0, MAX_ROWS).map((fence) => (
            <Row
              key={JSON.stringify([fence.owner, fence.id])}
              icon={iconOf(fence)}
              tone={RULE_TONES[fence.rule]}
              title={fence.name}
              subtitle={`${RULES[fence.rule].name} · ${shapeName(fence)}`}
              aside={session.value?.owner === undefined && fence.owner}
              onOpen={() => {
                open({ kind: 'fence', id: fence.id, owner: fence.owner });
                if (hasShape(fence)) showShape(fence);
              }}
            />
          ))}
        </ul>
        {items.length === 0 && <NoFences />}
      </div>
    </>
  );
}

function iconOf({ geometry, everywhere }: Place): LucideIcon {
  if (geometry) return ICONS[geometry.type];
  return everywhere ? Globe : Radar;
}

function NoFences(): JSX.Element {
  return status.value?.fences ? (
    <Empty icon={Pentagon} title="No fences in view">
      <p>This list follows the map.</p>
      <Button onClick={showEverything}>Show all</Button>
    </Empty>
  ) : (
    <Empty icon={Pentagon} title="No fences yet">
      <p>
        {mayEdit.value
          ? 'Draw a circle or a polygon, or drop a file of fences anywhere on this page.'
          : 'They appear here once an owner has drawn some.'}
      </p>
    </Empty>
  );
}
