import type { PanelKinds } from '../state/navigation.ts';
import { Playback } from './playback.tsx';

/** What the Report tab shows. */
export { Report as ReportTab } from './report.tsx';

export type DayDetail = { kind: 'playback'; vehicleId: string; lastSeenMs?: number };

/** The panels that look at the past. */
export const DAY_PANELS: PanelKinds<DayDetail> = {
  playback: {
    View: ({ vehicleId, lastSeenMs = Date.now() }) => (
      <Playback vehicleId={vehicleId} lastSeenMs={lastSeenMs} />
    ),
    needs: ['vehicleId'],
  },
};
