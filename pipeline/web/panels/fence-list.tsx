import { Circle, Globe, type LucideIcon, Pentagon, Radar, Route } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { FenceGeometry, FenceRule } from '../../../schemas/fence.ts';
import type { FenceRow } from '../../../schemas/map.ts';
import { useRefreshAfter } from '../client/hooks.ts';
import { usePages } from '../client/paging.ts';
import { showBounds } from '../map/camera.ts';
import { Check, Select } from '../parts/form.tsx';
import { Empty } from '../parts/message.tsx';
import { NoneFound, PagedList } from '../parts/paged-list.tsx';
import { Row, type Tone } from '../parts/rows.tsx';
import { SearchBox } from '../parts/search-box.tsx';
import { bbox, fenceEditCount } from '../state/in-view.ts';
import { isMarked, toggleMark } from '../state/marked-fences.ts';
import { open } from '../state/navigation.ts';
import { mayEdit, ownerToShow } from '../state/session.ts';
import { counted } from '../text/figures.ts';
import { RULES, shapeTypeName } from '../text/wording.ts';
import { FenceTools } from './fence-tools.tsx';

const PATH = 'map/fence-list';
const REFRESH_MS = 5000;
const RULE_NAMES: Record<string, string> = {
  '': 'Every rule',
  ...Object.fromEntries(Object.entries(RULES).map(([rule, { name }]) => [rule, name])),
};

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
  const [q, setQ] = useState('');
  const [rule, setRule] = useState('');
  const [isInView, setIsInView] = useState(false);
  const query = { q, rule, bbox: isInView ? bbox.value : undefined };
  const pages = usePages<FenceRow, { total: number }>(PATH, query, REFRESH_MS);
  useRefreshAfter(pages, fenceEditCount.value);
  return (
    <>
      <FenceTools path={PATH} query={query} onDeleted={pages.refresh} />
      <div class="toolbar stack tight">
        <div class="filters">
          <SearchBox label="Find a fence" onSearch={setQ} />
          <Select label="Filter" hidesLabel options={RULE_NAMES} value={rule} onValue={setRule} />
        </div>
        <div class="stretch">
          <p class="hint">{pages.value && counted(pages.value.total, 'fence')}</p>
          <Check label="Only in view" value={isInView} onValue={setIsInView} />
        </div>
      </div>
      <div class="scroller">
        <PagedList
          pages={pages}
          label="Fences"
          empty={q || rule || isInView ? <NoneFound noun="fence" /> : <NoFences />}
        >
          {(fence) => <ListedFence key={JSON.stringify([fence.owner, fence.id])} fence={fence} />}
        </PagedList>
      </div>
    </>
  );
}

function ListedFence({ fence }: { fence: FenceRow }): JSX.Element {
  const { id, owner, geometryType, bounds } = fence;
  const mark = isMarked(fence);
  const show = (): void => {
    open({ kind: 'fence', id, owner });
    if (bounds) showBounds(bounds);
  };
  return (
    <Row
      icon={geometryType ? ICONS[geometryType] : fence.everywhere ? Globe : Radar}
      tone={RULE_TONES[fence.rule]}
      title={fence.name}
      subtitle={`${RULES[fence.rule].name} · ${shapeTypeName(fence)}`}
      aside={ownerToShow(owner)}
      mark={mark}
      onOpen={mark === undefined ? show : () => toggleMark(fence)}
    />
  );
}

function NoFences(): JSX.Element {
  return (
    <Empty icon={Pentagon} title="No fences yet">
      <p>
        {mayEdit.value
          ? 'Draw one, or drop a file of fences anywhere on this page.'
          : 'They appear here once an owner has drawn some.'}
      </p>
    </Empty>
  );
}
