import { Package } from 'lucide-preact';
import type { JSX } from 'preact';
import type { Order } from '../../../schemas/order.ts';
import { flyTo } from '../map/camera.ts';
import { Empty, Waiting } from '../parts/message.tsx';
import { Badge, Row } from '../parts/rows.tsx';
import { MAX_ROWS } from '../parts/search-box.tsx';
import { openOrders, vehicleLabel } from '../state/in-view.ts';
import { capitalised, counted, distance, figure, moment } from '../text/figures.ts';

export function OrderList(): JSX.Element {
  const page = openOrders.value;
  const orders = page?.items.toSorted((a, b) => b.createdAt.localeCompare(a.createdAt)) ?? [];
  const searchingCount = orders.filter(({ status }) => status === 'searching').length;
  return (
    <>
      {orders.length > 0 && (
        <p class="toolbar hint">
          {page?.next
            ? `Over ${counted(orders.length, 'open order')}. These are some of them.`
            : `${counted(orders.length, 'open order')}, ${figure(searchingCount)} waiting for a courier`}
        </p>
      )}
      <div class="scroller">
        {!page && <Waiting />}
        <ul class="rows" aria-label="Orders">
          {orders.slice(0, MAX_ROWS).map((order) => (
            <OrderRow key={JSON.stringify([order.owner, order.orderId])} order={order} />
          ))}
        </ul>
        {page && orders.length === 0 && (
          <Empty icon={Package} title="No open orders">
            <p>
              An order sent to <code>POST /v1/orders</code> shows here, and on the map with a line to its
              courier. A courier is a vehicle whose <code>available</code> attribute is true.
            </p>
          </Empty>
        )}
      </div>
    </>
  );
}

function OrderRow({ order }: { order: Order }): JSX.Element {
  const { status, vehicleId, distanceMeters = 0 } = order;
  return (
    <Row
      icon={Package}
      tone="order"
      title={order.orderId}
      subtitle={
        vehicleId === undefined
          ? `No courier since ${moment(order.timestamp)}`
          : `${vehicleLabel(vehicleId)} · from ${distance(distanceMeters)} away`
      }
      aside={
        <Badge tone={status === 'assigned' ? 'good' : status === 'offered' ? 'info' : 'warning'}>
          {capitalised(status)}
        </Badge>
      }
      onOpen={() => flyTo(order)}
    />
  );
}
