import type { Dashboard } from '../dashboard.ts';
import { count, figure, histogram, overTime, top } from '../lens-columns.ts';
import { chart, metric, type Source, table } from '../lens-panels.ts';
import { COLORS, documents, map } from '../map-panel.ts';
import { latest } from '../search-panel.ts';

const orders: Source = { view: 'orders' };
const y = [count('Orders')];
const wait = figure('Median wait for a courier', 'median', 'wait_seconds');
const distance = figure('Median distance to the courier (m)', 'median', 'distance');
const details = ['order_id', 'status', 'vehicle_id', 'distance', 'wait_seconds'];

export const dispatch: Dashboard = {
  id: 'dispatch',
  title: 'Dispatch',
  description: 'Orders placed in the time range, as each stands now.',
  controls: { view: 'orders', fields: { owner: 'Owner', status: 'Status', vehicle_id: 'Courier' } },
  rows: [
    {
      height: 6,
      panels: [
        metric(orders, count('Orders')),
        metric({ view: 'orders', where: 'status : expired' }, count('Expired')),
        metric(orders, wait),
        metric(orders, distance),
      ],
    },
    {
      height: 22,
      panels: [
        map('Where orders were placed', [documents('Orders', 'orders', 'coords', COLORS.blue, details)]),
        table('Busiest couriers', orders, top(20, 'Courier', 'vehicle_id'), [...y, wait, distance]),
      ],
    },
    {
      height: 12,
      panels: [
        chart('Orders over time', orders, {
          type: 'bar_stacked',
          x: overTime('created_at'),
          split: top(6, 'Status', 'status'),
          y,
        }),
        chart('Wait over time', orders, { type: 'line', x: overTime('created_at'), y: [wait] }),
        chart('Distances', orders, {
          type: 'bar',
          x: histogram('Distance to the courier (m)', 'distance'),
          y,
        }),
      ],
    },
    { height: 16, panels: [latest('Latest orders', 'orders', details)] },
  ],
};
