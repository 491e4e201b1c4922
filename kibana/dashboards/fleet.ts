import type { Dashboard } from '../dashboard.ts';
import { count, figure, histogram, overTime, top } from '../lens-columns.ts';
import { chart, metric, type Source, table } from '../lens-panels.ts';
import { COLORS, documents, FENCES, heat, map } from '../map-panel.ts';

const positions: Source = { view: 'positions' };
const averageSpeed = figure('Average speed (km/h)', 'average', 'speed');
const topSpeed = figure('Top speed (km/h)', 'max', 'speed');

export const fleet: Dashboard = {
  id: 'fleet',
  title: 'Fleet',
  description: 'Where vehicles are now, where they have been, and how fast they go.',
  controls: { view: 'positions', fields: { owner: 'Owner', tags: 'Tag', vehicle_id: 'Vehicle' } },
  rows: [
    {
      height: 6,
      panels: [
        metric(positions, figure('Vehicles', 'unique_count', 'vehicle_id')),
        metric(positions, count('Positions')),
        metric(positions, averageSpeed),
        metric(positions, topSpeed),
      ],
    },
    {
      height: 22,
      panels: [
        map('Latest positions', [
          FENCES,
          documents('Vehicles', 'vehicles', 'coords', COLORS.blue, ['vehicle_id', 'timestamp', 'speed']),
        ]),
        map('Heat map', [heat('Positions', 'positions', 'coords')]),
      ],
    },
    {
      height: 12,
      panels: [
        chart('Positions over time', positions, {
          type: 'bar',
          x: overTime('timestamp'),
          y: [count('Positions')],
        }),
        chart('Speed over time', positions, {
          type: 'line',
          x: overTime('timestamp'),
          y: [averageSpeed, topSpeed],
        }),
      ],
    },
    {
      height: 14,
      panels: [
        chart('Speeds', positions, {
          type: 'bar',
          x: histogram('Speed (km/h)', 'speed'),
          y: [count('Positions')],
        }),
        table('Fastest vehicles', positions, top(20, 'Vehicle', 'vehicle_id'), [
          topSpeed,
          averageSpeed,
          count('Positions'),
        ]),
      ],
    },
  ],
};
