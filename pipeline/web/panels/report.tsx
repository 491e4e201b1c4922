import { MapPinned } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { liveMap } from '../map/camera.ts';
import { Button } from '../parts/buttons.tsx';
import { Segments } from '../parts/form.tsx';
import { open } from '../state/navigation.ts';
import { nearOf } from '../state/searched-place.ts';
import { daysAgo, rangeFault } from '../text/days.ts';
import { DrivingReport } from './driving-report.tsx';
import { RangeFields } from './range-fields.tsx';
import { TimeOnSiteReport } from './time-on-site-report.tsx';

const REPORTS = { site: 'Time on site', driving: 'Driving' };

export function Report(): JSX.Element {
  const [report, setReport] = useState<keyof typeof REPORTS>('site');
  const [days, setDays] = useState({ first: daysAgo(0), last: daysAgo(0) });
  const Shown = report === 'site' ? TimeOnSiteReport : DrivingReport;
  const map = liveMap.value;
  return (
    <div class="scroller stack loose padded">
      <Segments<keyof typeof REPORTS>
        label="Report"
        hidesLabel
        options={REPORTS}
        value={report}
        onValue={setReport}
      />
      <RangeFields days={days} onDays={setDays} />
      <Shown days={rangeFault(days.first, days.last) ? undefined : days} />
      {map && (
        <Button icon={MapPinned} onClick={() => open({ kind: 'here', near: nearOf(map.getCenter()) })}>
          Who was at the middle of the map?
        </Button>
      )}
    </div>
  );
}
