import { signal } from '@preact/signals';
import type { MapLibreMap, Point } from 'maplibre-gl';
import { spotAt } from '../state/fleet.ts';
import { fleet } from '../state/in-view.ts';
import { amend, type Detail, detail, isShaping, open } from '../state/navigation.ts';
import { playback } from '../state/playback.ts';
import { nearOf } from '../state/searched-place.ts';
import { screenOf } from './camera.ts';
import { offerPlaceSearch } from './place-offer.ts';

const REACH_PIXELS = matchMedia('(pointer: coarse)').matches ? 24 : 14;

export const hoveredVehicleId = signal<string>();

/** A click opens the nearest vehicle, or else the smallest fence under it. Off a vehicle, it also offers to say who was there. */
export function listenToPointer(map: MapLibreMap): void {
  const isFree = (): boolean => !isShaping.value && !playback.value;
  map.on('click', ({ point, lngLat }) => {
    if (!isFree()) return;
    const shown = detail.value;
    if (shown?.kind === 'here') return amend({ ...shown, near: nearOf(lngLat) });
    const vehicle = vehicleAt(map, point);
    const found = vehicle ?? fenceAt(map, point);
    if (found) open(found);
    if (!vehicle) offerPlaceSearch(map, lngLat);
  });
  map.on('mousemove', ({ point }) => {
    if (!isFree() || map.isMoving()) return;
    hoveredVehicleId.value = vehicleAt(map, point)?.vehicleId;
    map.getCanvas().style.cursor = hoveredVehicleId.value ? 'pointer' : '';
  });
  map.on('mouseout', () => {
    hoveredVehicleId.value = undefined;
  });
}

function vehicleAt(map: MapLibreMap, point: Point): { kind: 'vehicle'; vehicleId: string } | undefined {
  const screen = screenOf(map);
  const nowMs = performance.now();
  let nearest: { vehicleId?: string; pixels: number } = { pixels: REACH_PIXELS };
  for (const vehicle of fleet.value.vehicles.values()) {
    const spot = spotAt(vehicle, nowMs);
    const pixels = Math.hypot(screen.x(spot) - point.x, screen.y(spot) - point.y);
    if (pixels < nearest.pixels) nearest = { vehicleId: vehicle.id, pixels };
  }
  return nearest.vehicleId === undefined ? undefined : { kind: 'vehicle', vehicleId: nearest.vehicleId };
}

/** Fences are drawn largest first, so the topmost is the smallest. */
function fenceAt(map: MapLibreMap, point: Point): Detail | undefined {
  const [topmost] = map.queryRenderedFeatures(point, { layers: ['fences-area', 'fences-corridor'] });
  return (
    topmost && { kind: 'fence', id: topmost.properties.id, owner: topmost.properties.owner ?? undefined }
  );
}
