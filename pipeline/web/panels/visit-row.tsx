import { MapPin, TriangleAlert } from 'lucide-preact';
import type { JSX } from 'preact';
import type { Visit } from '../../../schemas/alert.ts';
import { Row } from '../parts/rows.tsx';
import { fenceLabel } from '../state/in-view.ts';
import { duration, moment } from '../text/figures.ts';

export function VisitRow({ visit, onOpen }: { visit: Visit; onOpen?(): void }): JSX.Element {
  const { start, end, durationSeconds } = visit;
  const isBreach = visit.type === 'breach';
  return (
    <Row
      icon={isBreach ? TriangleAlert : MapPin}
      tone={isBreach ? 'danger' : 'info'}
      title={fenceLabel({ id: visit.fenceId, name: visit.fenceName, owner: visit.fenceOwner })}
      subtitle={
        end
          ? `${moment(start)} to ${moment(end)}`
          : `${isBreach ? 'In breach' : 'Inside'} since ${moment(start)}`
      }
      aside={duration(durationSeconds ?? (Date.now() - Date.parse(start)) / 1000)}
      onOpen={onOpen}
    />
  );
}
