import './place-offer.css';
import { type LngLat, type MapLibreMap, Popup } from 'maplibre-gl';
import { open, visit } from '../state/navigation.ts';
import { nearOf } from '../state/searched-place.ts';

/** Puts a button at a point of the map. It goes at the next click or move, and when another panel opens. */
export function offerPlaceSearch(map: MapLibreMap, point: LngLat): void {
  const button = Object.assign(document.createElement('button'), {
    type: 'button',
    textContent: 'Who was here?',
    onclick: () => open({ kind: 'here', near: nearOf(point) }),
  });
  const options = { className: 'place-offer', closeButton: false, closeOnMove: true, focusAfterOpen: false };
  const popup = new Popup(options).setLngLat(point).setDOMContent(button).addTo(map);
  const offeredAt = visit.peek();
  const stop = visit.subscribe((now) => now !== offeredAt && popup.remove());
  popup.once('close', stop);
}
