import type { Visit } from '../../../schemas/alert.ts';
import { ALERTS, type AlertRow } from '../../../schemas/records/alert.ts';
import { fillVisit, VISITS, VisitRow } from '../../../schemas/records/visit.ts';
import { viewOf } from './view.ts';

export { closesVisit, opensVisit } from '../../../schemas/records/visit.ts';

export const showAlert = viewOf(ALERTS);

const showVisitRow = viewOf(VISITS);

/** The visit or breach as an alert that opens or closes it leaves it. */
export function showVisit(alert: AlertRow): Visit {
  const visit = new VisitRow();
  fillVisit(visit, alert);
  return showVisitRow(visit);
}
