import { MapPin, TriangleAlert } from 'lucide-preact';
import type { JSX } from 'preact';
import type { Visit } from '../../../schemas/alert.ts';
import { fenceLabel } from '../state/in-view.ts';
import { duration } from '../text/figures.ts';
import { SpanRow } from './span-row.tsx';

export function VisitRow({ visit, ...row }: { visit: Visit; onDate?: string; onOpen?(): void }): JSX.Element {
  const { fenceId, fenceName, unknownSeconds } = visit;
  const isBreach = visit.type === 'breach';
  return (
    <SpanRow
      icon={isBreach ? TriangleAlert : MapPin}
      tone={isBreach ? 'danger' : 'info'}
      title={fenceLabel({ id: fenceId, name: fenceName })}
      span={visit}
      state={isBreach ? 'In breach' : 'Inside'}
      note={unknownSeconds ? `not heard from for ${duration(unknownSeconds)}` : undefined}
      {...row}
    />
  );
}
