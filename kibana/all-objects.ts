import { dashboardObjects } from './dashboard.ts';
import { alerts } from './dashboards/alerts.ts';
import { dispatch } from './dashboards/dispatch.ts';
import { driving } from './dashboards/driving.ts';
import { fleet } from './dashboards/fleet.ts';
import { timeOnSite } from './dashboards/time-on-site.ts';
import { dataViews } from './data-views.ts';
import type { SavedObject } from './saved-object.ts';

/** Everything that Kibana needs to show the indices under a prefix. */
export function allObjects(prefix: string): SavedObject[] {
  const dashboards = [fleet, alerts, timeOnSite, driving, dispatch];
  return [...dataViews(prefix), ...dashboards.flatMap((dashboard) => dashboardObjects(prefix, dashboard))];
}

/** The file that Kibana imports. */
export function toNdjson(objects: readonly SavedObject[]): string {
  return objects.map((object) => `${JSON.stringify(object)}\n`).join('');
}
