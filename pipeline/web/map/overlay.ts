import { effect } from '@preact/signals';
import type { MapLibreMap } from 'maplibre-gl';
import { fleet, openOrders } from '../state/in-view.ts';
import { playback, playheadMs } from '../state/playback.ts';
import { searchedPlace } from '../state/searched-place.ts';
import { selectedVehicleId, shownAlert, shownOrder } from '../state/selection.ts';
import { streets } from '../state/streets.ts';
import { prefersStillness, theme } from '../state/theme.ts';
import type { BaseMap } from './base-map.ts';
import { screenOf } from './camera.ts';
import { drawGraticule } from './draw-graticule.ts';
import { drawAlert, drawOrders, drawShownOrder } from './draw-marks.ts';
import { drawFenceNames, drawPlaceNames } from './draw-names.ts';
import { drawSearchedPlace } from './draw-searched-place.ts';
import { drawTrack } from './draw-track.ts';
import { drawVehicles } from './draw-vehicles.ts';
import { drawnFences } from './fence-layers.ts';
import { Frame } from './frame.ts';
import { PALETTES } from './palette.ts';
import { hoveredVehicleId } from './pointer.ts';

/** Gliding may take one part in this many of the page's time. Past that, frames are left out. */
const TIME_SHARES = 4;
const MAX_PIXEL_RATIO = 2;

/**
 * Draws all that moves, and all text, on a canvas over the map. A source of MapLibre's would be cut into
 * tiles again for every frame, and its text needs glyphs from a server.
 */
export function startOverlay(map: MapLibreMap, base: BaseMap | undefined): void {
  const canvas = document.createElement('canvas');
  canvas.className = 'overlay';
  map.getCanvas().after(canvas);
  const context = canvas.getContext('2d') as CanvasRenderingContext2D;
  let isStale = true;
  let isGliding = false;
  let restUntilMs = 0;

  function draw(): void {
    const startMs = performance.now();
    const screen = screenOf(map);
    const ratio = Math.min(MAX_PIXEL_RATIO, devicePixelRatio);
    const [width, height] = [Math.round(screen.width * ratio), Math.round(screen.height * ratio)];
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    context.reset();
    context.scale(ratio, ratio);
    const frame = new Frame(
      context,
      screen,
      PALETTES[theme.value],
      prefersStillness.matches ? Infinity : startMs,
    );
    isGliding = drawScene(frame, base);
    frame.finish();
    isStale = false;
    restUntilMs = startMs + TIME_SHARES * (performance.now() - startMs);
  }

  function onFrame(): void {
    if ((isStale || isGliding) && performance.now() >= restUntilMs && !map.isMoving()) draw();
    requestAnimationFrame(onFrame);
  }

  // In step with the map's own frames, or vehicles would slide off their streets.
  map.on('move', draw);
  map.on('resize', draw);
  effect(() => {
    for (const shown of [
      fleet,
      drawnFences,
      openOrders,
      selectedVehicleId,
      shownAlert,
      shownOrder,
      playback,
      playheadMs,
      searchedPlace,
      theme,
      streets,
      hoveredVehicleId,
    ]) {
      void shown.value;
    }
    isStale = true;
  });
  onFrame();
}

/** True if the next frame will differ. */
function drawScene(frame: Frame, base: BaseMap | undefined): boolean {
  if (base?.hasGraticule && streets.value !== 'shown') drawGraticule(frame);
  drawFenceNames(frame, drawnFences.value);
  drawPlaceNames(frame, base?.places ?? []);
  if (playback.value) {
    drawTrack(frame, playback.value, playheadMs.value);
    return false;
  }
  drawSearchedPlace(frame);
  drawOrders(frame, openOrders.value?.items ?? [], fleet.value);
  if (shownOrder.value) drawShownOrder(frame, shownOrder.value, fleet.value);
  if (shownAlert.value) drawAlert(frame, shownAlert.value);
  return drawVehicles(frame, fleet.value);
}
