import { styleText } from 'node:util';
import type { Alert } from '../../schemas/alert.ts';
import { ALERT_WORDING } from '../../schemas/names.ts';
import type { AlertType } from '../../schemas/rules.ts';
import { SIM_PREFIX, TETHER } from '../simulator/town-fences.ts';

const COLORS: Partial<Record<AlertType, Parameters<typeof styleText>[0]>> = {
  alarm: 'red',
  breach: 'red',
  clear: 'green',
  moving: 'yellow',
  idle: 'magenta',
  speeding: 'yellow',
  dwell: 'magenta',
  silent: 'yellow',
  exit: 'blue',
};

/** Keeps the terminal readable: of the alerts since the last line it shows one, and counts the others. */
export class AlertFeed {
  readonly #nameOf: (vehicleId: string) => string | undefined;
  #chosen: Alert | undefined;
  #count = 0;
  readonly #shownKinds = new Set<string>();

  constructor(nameOf: (vehicleId: string) => string | undefined) {
    this.#nameOf = nameOf;
  }

  add(alert: Alert): void {
    this.#count++;
    if (!this.#chosen || this.#interestOf(alert) > this.#interestOf(this.#chosen)) this.#chosen = alert;
  }

  takeLine(): string | undefined {
    const [alert, otherCount] = [this.#chosen, this.#count - 1];
    this.#chosen = undefined;
    this.#count = 0;
    if (!alert) return undefined;
    this.#shownKinds.add(kindOf(alert));
    const [color, { verb }] = [COLORS[alert.type] ?? 'cyan', ALERT_WORDING[alert.type]];
    const story = `${alert.vehicleName ?? alert.vehicleId} ${verb} ${alert.fenceName}${this.#detailOf(alert)}`;
    return [
      styleText('dim', new Date(alert.timestamp).toTimeString().slice(0, 8)),
      styleText(color, alert.type.padEnd(8)),
      // Users choose names, and a control character in one could act as a terminal command.
      story.replace(/\p{Cc}/gu, ' '),
      ...(otherCount > 0 ? [styleText('dim', `(+${otherCount.toLocaleString('en-US')} more)`)] : []),
    ].join('  ');
  }

  /**
   * Ranks alerts for display. Those of the user's own fences come first, then those of the tethered car, then alarms,
   * then kinds that have not been shown yet. Among the rest, `enter` and `exit` come last.
   */
  #interestOf(alert: Alert): number {
    const { fenceId, vehicleId, type } = alert;
    if (!fenceId.startsWith(SIM_PREFIX)) return vehicleId === TETHER.vehicleId ? 4 : 5;
    if (type === 'enter' || type === 'exit') return 0;
    // An alarm is rare, and would not get a second chance for a long time.
    if (type === 'alarm') return 3;
    return this.#shownKinds.has(kindOf(alert)) ? 1 : 2;
  }

  #detailOf(alert: Alert): string {
    const { type, speed = 0, distanceMeters, thresholdMeters, reason, attributes, aroundVehicleId } = alert;
    if (reason && reason !== 'unmatched') return ` (the fence was ${reason})`;
    if (type === 'speeding') return `: ${Math.round(speed)} km/h`;
    if (type === 'alarm') return `: ${attributes?.alarm}`;
    if (type !== 'breach' || distanceMeters === undefined) return '';
    const from = aroundVehicleId ? `from ${this.#nameOf(aroundVehicleId) ?? aroundVehicleId}` : 'away';
    return `: ${Math.round(distanceMeters)} m ${from}, limit ${thresholdMeters} m`;
  }
}

function kindOf({ fenceId, type }: Alert): string {
  return `${fenceId} ${type}`;
}
