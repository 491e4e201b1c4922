import {
  Check,
  Fuel,
  Gauge,
  Hourglass,
  LogIn,
  LogOut,
  type LucideIcon,
  MoveRight,
  Navigation,
  Siren,
  TriangleAlert,
  WifiOff,
} from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import type { StoredAlert } from '../../../schemas/acknowledgement.ts';
import type { AlertType } from '../../../schemas/rules.ts';
import { Row, type Tone } from '../parts/rows.tsx';
import { vehicleLabel } from '../state/in-view.ts';
import { open } from '../state/navigation.ts';
import { moment } from '../text/figures.ts';
import { deedOf, limitOf } from '../text/wording.ts';

export const ALERT_LOOKS: Record<AlertType, { icon: LucideIcon; tone: Tone }> = {
  enter: { icon: LogIn, tone: 'info' },
  exit: { icon: LogOut, tone: 'plain' },
  breach: { icon: TriangleAlert, tone: 'danger' },
  clear: { icon: Check, tone: 'good' },
  dwell: { icon: Hourglass, tone: 'warning' },
  speeding: { icon: Gauge, tone: 'warning' },
  silent: { icon: WifiOff, tone: 'warning' },
  cross: { icon: MoveRight, tone: 'info' },
  moving: { icon: Navigation, tone: 'warning' },
  idle: { icon: Fuel, tone: 'warning' },
  alarm: { icon: Siren, tone: 'danger' },
};

export function AlertRow({ alert, action }: { alert: StoredAlert; action?: ComponentChildren }): JSX.Element {
  return (
    <Row
      {...ALERT_LOOKS[alert.type]}
      title={vehicleLabel(alert.vehicleId)}
      subtitle={deedOf(alert)}
      note={limitOf(alert) ?? takerOf(alert)}
      action={action}
      aside={<time dateTime={alert.timestamp}>{moment(alert.timestamp)}</time>}
      onOpen={() => open({ kind: 'alert', id: alert.id })}
    />
  );
}

function takerOf({ acknowledgedBy, note }: StoredAlert): string | undefined {
  return acknowledgedBy && `Taken by ${acknowledgedBy}${note ? `: ${note}` : ''}`;
}
