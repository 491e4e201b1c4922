import { type Fleet, headingAt, spotAt, type Vehicle } from '../state/fleet.ts';
import { selectedVehicleId } from '../state/selection.ts';
import type { Frame } from './frame.ts';
import type { Spot } from './mercator.ts';
import { hoveredVehicleId } from './pointer.ts';

/** How many vehicles may be on screen and each still get this. Past `arrows`, they are dots. */
const ROOM_FOR = { names: 30, breachNames: 8, trails: 600, arrows: 1500 };
const TRAIL_FADES = 4;
const MARGIN_PIXELS = 60;

interface Placed {
  vehicle: Vehicle;
  spot: Spot;
}

/** True if any is still gliding. */
export function drawVehicles(frame: Frame, { vehicles }: Fleet): boolean {
  const groups: Record<Vehicle['state'], Placed[]> = { quiet: [], live: [], breaching: [] };
  let isGliding = false;
  for (const vehicle of vehicles.values()) {
    const spot = spotAt(vehicle, frame.nowMs);
    if (!frame.screen.shows(spot, MARGIN_PIXELS)) continue;
    groups[vehicle.state].push({ vehicle, spot });
    isGliding ||= spot !== vehicle.to;
  }
  const { quiet, live, breaching } = groups;
  const { palette } = frame;
  const count = quiet.length + live.length + breaching.length;
  const size = count > ROOM_FOR.trails ? 4.5 : Math.max(5.5, Math.min(9, frame.screen.zoom - 6.5));
  if (count <= ROOM_FOR.trails) drawTrails(frame, live, palette.live);
  if (breaching.length <= ROOM_FOR.trails) drawTrails(frame, breaching, palette.breaching);
  const draw = count > ROOM_FOR.arrows ? drawDots : drawArrows;
  draw(frame, quiet, palette.quiet, size);
  draw(frame, live, palette.live, size);
  if (breaching.length > ROOM_FOR.trails) draw(frame, breaching, palette.breaching, size);
  else drawRinged(frame, breaching, palette.breaching, size + 1.5);

  const tagged = new Set([hoveredVehicleId.value, selectedVehicleId.value]);
  if (count <= ROOM_FOR.names) {
    for (const { vehicle, spot } of [...live, ...quiet, ...breaching.slice(ROOM_FOR.breachNames)]) {
      if (!tagged.has(vehicle.id))
        frame.label(vehicle.label, spot, size + 11, { color: palette.text, size: 10.5 });
    }
  }
  if (breaching.length <= ROOM_FOR.breachNames || count <= ROOM_FOR.names) {
    for (const placed of breaching.slice(0, ROOM_FOR.breachNames)) drawTag(frame, placed, palette.breaching);
  }
  for (const id of tagged) {
    const vehicle = id === undefined ? undefined : vehicles.get(id);
    if (!vehicle) continue;
    const placed = { vehicle, spot: spotAt(vehicle, frame.nowMs) };
    const color = vehicle.state === 'breaching' ? palette.breaching : palette.selected;
    drawRinged(frame, [placed], color, 10);
    drawTag(frame, placed, color);
  }
  return isGliding;
}

/** Each stroke starts nearer the vehicle and adds to the one before, so the trail fades with age. */
function drawTrails(frame: Frame, group: readonly Placed[], color: string): void {
  for (let fade = 0; fade < TRAIL_FADES; fade++) {
    for (const { vehicle, spot } of group) {
      const first = Math.floor((vehicle.trail.length * fade) / TRAIL_FADES);
      frame.trace([...vehicle.trail.slice(first), spot]);
    }
    frame.stroke(color, 2.2, 0.13);
  }
}

function drawArrows(frame: Frame, group: readonly Placed[], color: string, size: number): void {
  for (const { vehicle, spot } of group) {
    frame.arrow(spot, headingAt(vehicle, frame.nowMs), size);
    frame.fill(color, { halo: 2.5 });
  }
}

/** Rectangles are by far the cheapest thing that a canvas draws, and at this size they look round. */
function drawDots({ context, screen }: Frame, group: readonly Placed[], color: string): void {
  Object.assign(context, { fillStyle: color, globalAlpha: 0.75 });
  for (const { spot } of group) context.fillRect(screen.x(spot) - 1.5, screen.y(spot) - 1.5, 3, 3);
  context.globalAlpha = 1;
}

function drawRinged(frame: Frame, group: readonly Placed[], color: string, size: number): void {
  for (const { spot } of group) frame.circle(spot, 1.8 * size);
  frame.fill(color, { opacity: 0.2 });
  drawArrows(frame, group, color, size);
}

function drawTag(frame: Frame, { vehicle, spot }: Placed, ground: string): void {
  frame.label(vehicle.label, spot, -28, { color: frame.palette.halo, ground });
}
