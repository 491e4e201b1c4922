import type { Dashboard } from '../dashboard.ts';
import { count, figure, histogram, overTime, top } from '../lens-columns.ts';
import { chart, metric, type Source, table } from '../lens-panels.ts';
import { latest } from '../search-panel.ts';

const visits: Source = { view: 'visits', where: 'type : visit' };
const ended: Source = { view: 'visits', where: 'type : visit and open : false' };
const total = figure('Time on site', 'sum', 'duration_seconds');
const typical = figure('Median visit', 'median', 'duration_seconds');
const figures = [total, count('Visits'), typical, figure('Longest visit', 'max', 'duration_seconds')];

export const timeOnSite: Dashboard = {
  id: 'time-on-site',
  title: 'Time on site',
  description: 'Visits that began in the time range. Each counts in full, once it has ended.',
  controls: { view: 'visits', fields: { owner: 'Owner', fence_name: 'Fence', vehicle_id: 'Vehicle' } },
  rows: [
    {
      height: 6,
      panels: [
        metric(visits, count('Visits')),
        metric({ view: 'visits', where: 'type : visit and open : true' }, count('Still on site')),
        metric(ended, total),
        metric(ended, typical),
      ],
    },
    {
      height: 16,
      panels: [
        table('By fence', ended, top(50, 'Fence', 'fence_name'), figures),
        table('By vehicle', ended, top(50, 'Vehicle', 'vehicle_id'), figures),
      ],
    },
    {
      height: 12,
      panels: [
        chart('By time of arrival', ended, {
          type: 'bar_stacked',
          x: overTime('start'),
          split: top(10, 'Fence', 'fence_name'),
          y: [total],
        }),
        chart('Length of visits', ended, {
          type: 'bar',
          x: histogram('Length', 'duration_seconds'),
          y: [count('Visits')],
        }),
      ],
    },
    {
      height: 16,
      panels: [
        latest('Latest visits and breaches', 'visits', [
          'type',
          'vehicle_id',
          'fence_name',
          'end',
          'duration_seconds',
        ]),
      ],
    },
  ],
};
