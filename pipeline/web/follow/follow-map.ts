import { Marker } from 'maplibre-gl';
import type { MapLook } from '../../../schemas/link.ts';
import { MAX_LATITUDE } from '../map/mercator.ts';
import { loadWhenNeeded, openMap } from '../map/open-map.ts';
import { followStreetChoice } from '../map/street-layers.ts';
import { offersStreets } from '../state/streets.ts';

const STREET_ZOOM = 15;

export interface FollowMap {
  moveTo(place: { latitude: number; longitude: number }): void;
  /** Keeps the vehicle in the middle again, after the user has dragged the map away. */
  follow(): void;
  close(): void;
}

/** Rejects if the browser has no WebGL. */
export async function openFollowMap(container: HTMLElement, look: MapLook): Promise<FollowMap> {
  const { map, base, stopPainting } = await openMap(container, look);
  const stopStreets = offersStreets(look) ? followStreetChoice(map) : undefined;
  const element = Object.assign(document.createElement('div'), {
    className: 'vehicle-dot',
    role: 'img',
    ariaLabel: 'The vehicle',
  });
  const marker = new Marker({ element });
  let isPlaced = false;
  let isFollowing = true;
  map.on('dragstart', () => {
    isFollowing = false;
  });
  return {
    moveTo({ latitude, longitude }): void {
      const center: [number, number] = [longitude, Math.max(-MAX_LATITUDE, Math.min(MAX_LATITUDE, latitude))];
      marker.setLngLat(center);
      if (!isPlaced) {
        isPlaced = true;
        marker.addTo(map.jumpTo({ center, zoom: STREET_ZOOM }));
        if (base) loadWhenNeeded(map, base);
      } else if (isFollowing && !map.isMoving()) map.easeTo({ center });
    },
    follow(): void {
      isFollowing = true;
      map.easeTo({ center: marker.getLngLat() });
    },
    close(): void {
      stopStreets?.();
      stopPainting();
      map.remove();
    },
  };
}
