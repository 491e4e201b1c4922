/** A place on the Web Mercator square: 0 to 1 from west to east, and from north to south. */
export interface Spot {
  x: number;
  y: number;
}

export const EQUATOR_METERS = 40_075_016.686;
/** The world's width at zoom 0. */
export const WORLD_PIXELS = 512;
export const MAX_LATITUDE = 85.051129;

export function spotOf(longitude: number, latitude: number): Spot {
  const radians = (Math.max(-MAX_LATITUDE, Math.min(MAX_LATITUDE, latitude)) * Math.PI) / 180;
  return { x: (longitude + 180) / 360, y: 0.5 - Math.asinh(Math.tan(radians)) / (2 * Math.PI) };
}

export function lngLatOf({ x, y }: Spot): [number, number] {
  return [x * 360 - 180, (Math.atan(Math.sinh((0.5 - y) * 2 * Math.PI)) * 180) / Math.PI];
}

/** Within ±180. */
export function wrapped(longitude: number): number {
  return Math.abs(longitude) <= 180 ? longitude : longitude - 360 * Math.round(longitude / 360);
}

/** Turns spots into pixels for one frame. The map is never tilted or turned, so this is a scale and a shift. */
export class Screen {
  readonly width: number;
  readonly height: number;
  readonly zoom: number;
  readonly center: Spot;
  readonly worldPixels: number;

  constructor(width: number, height: number, zoom: number, center: Spot) {
    this.width = width;
    this.height = height;
    this.zoom = zoom;
    this.center = center;
    this.worldPixels = WORLD_PIXELS * 2 ** zoom;
  }

  /** In the copy of the world that puts `beside` nearest the middle, so that a line's points stay together. */
  x(spot: Spot, beside: Spot = spot): number {
    return (
      (spot.x - this.center.x - Math.round(beside.x - this.center.x)) * this.worldPixels + this.width / 2
    );
  }

  y(spot: Spot): number {
    return (spot.y - this.center.y) * this.worldPixels + this.height / 2;
  }

  spotAt(x: number, y: number): Spot {
    return {
      x: this.center.x + (x - this.width / 2) / this.worldPixels,
      y: this.center.y + (y - this.height / 2) / this.worldPixels,
    };
  }

  shows(spot: Spot, marginPixels = 0): boolean {
    return (
      Math.abs(this.x(spot) - this.width / 2) <= this.width / 2 + marginPixels &&
      Math.abs(this.y(spot) - this.height / 2) <= this.height / 2 + marginPixels
    );
  }
}
