import type { Alert } from '../../schemas/alert.ts';
import { type Access, maySee } from './access.ts';

/**
 * An alert or a visit as a key may see it. A vehicle's owner sees those that an admin's fence raises, but neither that
 * fence's properties, nor which vehicle of another owner it moved with and where that was.
 */
export function shownTo<Item extends object>(access: Access, item: Item): Item {
  const alert: Partial<Alert> = item;
  if (alert.fenceId === undefined || maySee(access, alert.fenceOwner)) return item;
  const { properties: _properties, ...shown } = alert;
  if (alert.aroundVehicleId === undefined || maySee(access, alert.aroundOwner)) return shown as Item;
  const {
    aroundVehicleId: _id,
    aroundOwner: _owner,
    center: _center,
    distanceMeters: _meters,
    ...own
  } = shown;
  return own as Item;
}
