import type { PanelKinds } from '../state/navigation.ts';
import { mayEdit } from '../state/session.ts';
import { Links, type LinksProps } from './links.tsx';
import { Playback, type PlaybackProps } from './playback.tsx';
import { WhoWasHere, type WhoWasHereProps } from './who-was-here.tsx';

/** What the Report tab shows. */
export { Report as ReportTab } from './report.tsx';

export type DayDetail =
  | ({ kind: 'playback' } & PlaybackProps)
  | ({ kind: 'here' } & WhoWasHereProps)
  | ({ kind: 'links' } & LinksProps);

/** The panels that look at the past, and the one that shares the present. */
export const DAY_PANELS: PanelKinds<DayDetail> = {
  playback: { View: Playback, needs: ['vehicleId'] },
  here: { View: WhoWasHere, needs: ['near'] },
  links: { View: Links, isAllowed: () => mayEdit.value },
};
