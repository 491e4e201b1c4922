import type { AlertType } from '../../schemas/rules.ts';
import type { Vehicle } from '../vehicles/vehicle.ts';
import type { Alerts } from './alerts.ts';
import type { Check } from './rules/rule.ts';
import type { Fix, Stay } from './stay.ts';
import type { Uptime } from './uptime.ts';

/** What the engine hands to a rule. */
export class StayCheck implements Check {
  readonly alerts: Alerts;
  readonly uptime: Uptime;
  readonly vehicle: Vehicle;
  readonly stay: Stay;

  constructor({ alerts, uptime }: { alerts: Alerts; uptime: Uptime }, vehicle: Vehicle, stay: Stay) {
    this.alerts = alerts;
    this.uptime = uptime;
    this.vehicle = vehicle;
    this.stay = stay;
  }

  raise(type: AlertType, at: Fix, timeMs: number): void {
    this.alerts.raise(type, this.vehicle, this.stay, at, timeMs);
  }
}
