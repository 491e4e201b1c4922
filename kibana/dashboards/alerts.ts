import type { Dashboard } from '../dashboard.ts';
import { count, eachNumber, figure, overTime, top } from '../lens-columns.ts';
import { chart, metric, type Source, table } from '../lens-panels.ts';
import { COLORS, documents, FENCES, map } from '../map-panel.ts';
import { latest } from '../search-panel.ts';

const all: Source = { view: 'alerts' };
const breaches: Source = { view: 'alerts', where: 'type : breach' };
const y = [count('Alerts')];
const byType = top(10, 'Type', 'type');
const details = ['type', 'vehicle_id', 'fence_name', 'actual_distance', 'expected_distance'];

export const alerts: Dashboard = {
  id: 'alerts',
  title: 'Alerts',
  description:
    'Where each alert was raised against where the vehicle should have been, and which are commonest.',
  where: 'not superseded : true',
  controls: {
    view: 'alerts',
    fields: { owner: 'Owner', type: 'Type', fence_name: 'Fence', vehicle_id: 'Vehicle' },
  },
  rows: [
    {
      height: 6,
      panels: [
        metric(all, count('Alerts')),
        metric(breaches, count('Breaches')),
        metric(breaches, figure('Vehicles that breached', 'unique_count', 'vehicle_id')),
        metric(all, figure('Fences with alerts', 'unique_count', 'fence_id')),
      ],
    },
    {
      height: 22,
      panels: [
        map('Actual against expected place', [
          FENCES,
          documents('Expected', 'alerts', 'expected_coords', COLORS.blue, [
            'fence_name',
            'expected_distance',
          ]),
          documents('Actual', 'alerts', 'actual_coords', COLORS.red, ['timestamp', ...details]),
        ]),
        table('Actual against expected distance', breaches, top(20, 'Vehicle', 'vehicle_id'), [
          count('Breaches'),
          figure('Furthest actual (m)', 'max', 'actual_distance'),
          figure('Largest expected (m)', 'max', 'expected_distance'),
        ]),
      ],
    },
    {
      height: 12,
      panels: [
        chart('Alerts over time', all, { type: 'bar_stacked', x: overTime('timestamp'), split: byType, y }),
        chart('By hour of day', all, { type: 'bar', x: eachNumber(24, 'Hour (UTC)', 'hour_utc'), y }),
      ],
    },
    {
      height: 14,
      panels: [
        chart('By type', all, { type: 'bar_horizontal', x: byType, y }),
        chart('By fence', all, { type: 'bar_horizontal', x: top(10, 'Fence', 'fence_name'), y }),
        chart('By vehicle', all, { type: 'bar_horizontal', x: top(10, 'Vehicle', 'vehicle_id'), y }),
      ],
    },
    { height: 16, panels: [latest('Latest alerts', 'alerts', details)] },
  ],
};
