import type { Dashboard } from '../dashboard.ts';
import { count, figure, histogram, overTime, top } from '../lens-columns.ts';
import { chart, metric, type Source, table } from '../lens-panels.ts';
import { COLORS, documents, FENCES, map } from '../map-panel.ts';
import { latest } from '../search-panel.ts';

const trips: Source = { view: 'trips', where: 'open : false' };
const stops: Source = { view: 'stops', where: 'open : false' };
const distance = figure('Distance (m)', 'sum', 'distance_meters');
const timeDriving = figure('Time driving', 'sum', 'duration_seconds');
const timeStopped = figure('Time stopped', 'sum', 'duration_seconds');
const timeIdling = figure('Time idling', 'sum', 'idle_seconds');
const byVehicle = top(50, 'Vehicle', 'vehicle_id');
const stopDetails = ['vehicle_id', 'end', 'duration_seconds', 'idle_seconds', 'fences'];

export const driving: Dashboard = {
  id: 'driving',
  title: 'Trips and stops',
  description: 'Trips and stops that began in the time range. Each counts in full, once it has ended.',
  controls: { view: 'trips', fields: { owner: 'Owner', tags: 'Tag', vehicle_id: 'Vehicle' } },
  rows: [
    {
      height: 6,
      panels: [
        metric(trips, count('Trips')),
        metric(trips, distance),
        metric(trips, timeDriving),
        metric(stops, timeIdling),
      ],
    },
    {
      height: 16,
      panels: [
        table('Trips by vehicle', trips, byVehicle, [
          distance,
          count('Trips'),
          timeDriving,
          figure('Top speed (km/h)', 'max', 'max_speed'),
        ]),
        table('Stops by vehicle', stops, byVehicle, [timeStopped, count('Stops'), timeIdling]),
      ],
    },
    {
      height: 22,
      panels: [
        map('Where they stopped', [
          FENCES,
          documents('Stops', 'stops', 'coords', COLORS.blue, ['start', ...stopDetails]),
        ]),
      ],
    },
    {
      height: 12,
      panels: [
        chart('Distance by time of departure', trips, { type: 'bar', x: overTime('start'), y: [distance] }),
        chart('Length of stops', stops, {
          type: 'bar',
          x: histogram('Length', 'duration_seconds'),
          y: [count('Stops')],
        }),
      ],
    },
    {
      height: 16,
      panels: [
        latest('Latest trips', 'trips', [
          'vehicle_id',
          'end',
          'duration_seconds',
          'distance_meters',
          'max_speed',
        ]),
        latest('Latest stops', 'stops', stopDetails),
      ],
    },
  ],
};
