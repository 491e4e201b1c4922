import { Navigation } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { LiveVehicle } from '../../../schemas/live-vehicle.ts';
import type { Order } from '../../../schemas/order.ts';
import type { Page } from '../../../schemas/query.ts';
import { api, pathOf } from '../client/api.ts';
import { useResource } from '../client/hooks.ts';
import { showBounds } from '../map/camera.ts';
import { boundsOf, unbroken } from '../map/outlines.ts';
import { Outdated, Waiting } from '../parts/message.tsx';
import { Facts, Row } from '../parts/rows.tsx';
import { Section, Sheet } from '../parts/sheet.tsx';
import { OPEN_STATUSES, vehicleLabel } from '../state/in-view.ts';
import { open } from '../state/navigation.ts';
import { shownOrder, useShown } from '../state/selection.ts';
import { ownerToShow } from '../state/session.ts';
import { capitalised, coordinates, distance, moment } from '../text/figures.ts';
import { ShareButton } from './day-buttons.tsx';
import { OrderBadge } from './order-list.tsx';

export function OrderDetail({ id, owner }: { id: string; owner?: string }): JSX.Element {
  const { value: order, error } = useResource<Order>(pathOf('orders', id), { owner });
  useShown(shownOrder, order);
  useEffect(() => order && showWithCourier(order), [order === undefined, order?.vehicleId]);
  const vehicleId = order?.vehicleId;
  return (
    <Sheet title={id} subtitle="Order" aside={order && <OrderBadge status={order.status} />}>
      {order ? <Outdated error={error} /> : <Waiting error={error} />}
      {order && <Facts of={factsOf(order)} />}
      {vehicleId !== undefined && (
        <Section title="Courier">
          <ul class="rows">
            <Row
              icon={Navigation}
              title={vehicleLabel(vehicleId)}
              subtitle={`${distance(order?.distanceMeters ?? 0)} away when chosen`}
              onOpen={() => open({ kind: 'vehicle', vehicleId })}
            />
          </ul>
        </Section>
      )}
      {order && OPEN_STATUSES.includes(order.status) && <ShareButton orderId={id} owner={order.owner} />}
    </Sheet>
  );
}

function factsOf(order: Order): Record<string, string | false | undefined> {
  const { status, offerExpiresAt } = order;
  return {
    Placed: moment(order.createdAt),
    [capitalised(status)]: status !== 'searching' && moment(order.timestamp),
    'Searches until': status === 'searching' && moment(order.expiresAt),
    'Offer ends': offerExpiresAt && moment(offerExpiresAt),
    Place: coordinates(order.latitude, order.longitude),
    'Courier within': distance(order.maxDistanceMeters),
    'Needs tags': order.tags.join('\n'),
    'Declined by': order.declinedBy?.map((id) => vehicleLabel(id)).join('\n'),
    'No answer from': order.unansweredBy?.map((id) => vehicleLabel(id)).join('\n'),
    Owner: ownerToShow(order.owner),
  };
}

/** Moves the map to hold both. It returns what calls that off. */
function showWithCourier({ latitude, longitude, vehicleId }: Order): () => void {
  const leaving = new AbortController();
  const show = (couriers: LiveVehicle[] = []): void => {
    const places = couriers.map((courier) => [courier.longitude ?? longitude, courier.latitude ?? latitude]);
    if (!leaving.signal.aborted) showBounds(boundsOf(unbroken([[longitude, latitude], ...places])));
  };
  if (vehicleId === undefined) show();
  else {
    api<Page<LiveVehicle>>('vehicles', { query: { vehicleId }, signal: leaving.signal }).then(
      ({ items }) => show(items),
      () => show(),
    );
  }
  return () => leaving.abort();
}
