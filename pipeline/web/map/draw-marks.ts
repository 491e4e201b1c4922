import type { Alert } from '../../../schemas/alert.ts';
import type { Order } from '../../../schemas/order.ts';
import { type Fleet, spotAt } from '../state/fleet.ts';
import { timeOfDay } from '../text/figures.ts';
import type { Frame } from './frame.ts';
import { spotOf } from './mercator.ts';

const ORDER_PIXELS = 5.5;

/** An order is a diamond, hollow until it has a courier, with a dashed line to that courier. */
export function drawOrders(frame: Frame, orders: readonly Order[], { vehicles }: Fleet): void {
  const { context, screen, palette } = frame;
  for (const { longitude, latitude, vehicleId, status } of orders) {
    const spot = spotOf(longitude, latitude);
    const courier = vehicleId === undefined ? undefined : vehicles.get(vehicleId);
    if (courier) {
      context.setLineDash([1, 4]);
      frame.trace([spot, spotAt(courier, frame.nowMs)]);
      frame.stroke(palette.order, 1.5, 0.8);
      context.setLineDash([]);
    }
    if (!screen.shows(spot, ORDER_PIXELS)) continue;
    const [x, y] = [screen.x(spot), screen.y(spot)];
    context.moveTo(x, y - ORDER_PIXELS);
    context.lineTo(x + ORDER_PIXELS, y);
    context.lineTo(x, y + ORDER_PIXELS);
    context.lineTo(x - ORDER_PIXELS, y);
    context.closePath();
    if (status === 'assigned') frame.fill(palette.order, { halo: 2.5 });
    else frame.stroke(palette.order, 1.8);
  }
}

/** It may have ended, and then has no line: its courier has gone on to other things. */
export function drawShownOrder(frame: Frame, order: Order, fleet: Fleet): void {
  const spot = spotOf(order.longitude, order.latitude);
  const hasCourier = order.status === 'offered' || order.status === 'assigned';
  drawOrders(frame, [hasCourier ? order : { ...order, vehicleId: undefined }], fleet);
  frame.circle(spot, 2 * ORDER_PIXELS);
  frame.stroke(frame.palette.order, 2);
  frame.label(order.orderId, spot, 26, { color: frame.palette.halo, ground: frame.palette.order });
}

/** Where it was raised, and for a circle the line from the centre. */
export function drawAlert(frame: Frame, { longitude, latitude, center, type, timestamp }: Alert): void {
  if (latitude === undefined || longitude === undefined) return;
  const spot = spotOf(longitude, latitude);
  const color = type === 'breach' ? frame.palette.breaching : frame.palette.text;
  if (center) {
    const middle = spotOf(center.longitude, center.latitude);
    frame.trace([spot, middle]);
    frame.stroke(color, 1, 0.6);
    frame.circle(middle, 2.5);
    frame.fill(color);
  }
  frame.circle(spot, 11);
  frame.stroke(color, 2);
  frame.circle(spot, 4);
  frame.fill(color, { halo: 3 });
  frame.label(timeOfDay(timestamp), spot, 26, { color: frame.palette.halo, ground: color });
}
