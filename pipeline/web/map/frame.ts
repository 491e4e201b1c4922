import type { Screen, Spot } from './mercator.ts';
import type { Palette } from './palette.ts';

const FONT = '"Inter Variable", system-ui, sans-serif';
const MAX_LABEL_LENGTH = 28;

export interface LabelStyle {
  color: string;
  size?: number;
  /** A colour: the label is then a tag, which is drawn whatever lies under it. */
  ground?: string;
}

/** One drawing of the overlay, with the strokes that its parts share. */
export class Frame {
  readonly context: CanvasRenderingContext2D;
  readonly screen: Screen;
  readonly palette: Palette;
  readonly nowMs: number;
  readonly #labels: { x: number; y: number; halfWidth: number }[] = [];

  constructor(context: CanvasRenderingContext2D, screen: Screen, palette: Palette, nowMs: number) {
    this.context = context;
    this.screen = screen;
    this.palette = palette;
    this.nowMs = nowMs;
    Object.assign(context, {
      lineJoin: 'round',
      lineCap: 'round',
      textAlign: 'center',
      textBaseline: 'middle',
    });
  }

  /** Adds a line to the path, without the points that fall on the pixel before. */
  trace(spots: readonly Spot[]): void {
    let [lastX, lastY] = [Infinity, Infinity];
    for (const spot of spots) {
      const [x, y] = [this.screen.x(spot, spots[0]), this.screen.y(spot)];
      if (lastX === Infinity) this.context.moveTo(x, y);
      else if (Math.abs(x - lastX) + Math.abs(y - lastY) < 1) continue;
      else this.context.lineTo(x, y);
      [lastX, lastY] = [x, y];
    }
  }

  /** Adds a circle to the path. */
  circle(spot: Spot, radius: number): void {
    const [x, y] = [this.screen.x(spot), this.screen.y(spot)];
    this.context.moveTo(x + radius, y);
    this.context.arc(x, y, radius, 0, 2 * Math.PI);
  }

  /** Adds an arrowhead to the path, or a dot if it points nowhere. */
  arrow(spot: Spot, heading: number | undefined, size: number): void {
    if (heading === undefined) {
      this.circle(spot, 0.6 * size);
      return;
    }
    const [x, y] = [this.screen.x(spot), this.screen.y(spot)];
    const [sine, cosine] = [Math.sin(heading) * size, Math.cos(heading) * size];
    this.context.moveTo(x + sine, y - cosine);
    this.context.lineTo(x + 0.72 * cosine - 0.8 * sine, y + 0.72 * sine + 0.8 * cosine);
    this.context.lineTo(x - 0.4 * sine, y + 0.4 * cosine);
    this.context.lineTo(x - 0.72 * cosine - 0.8 * sine, y - 0.72 * sine + 0.8 * cosine);
    this.context.closePath();
  }

  /** Strokes the path and ends it. */
  stroke(color: string, width: number, opacity = 1): void {
    Object.assign(this.context, { strokeStyle: color, lineWidth: width, globalAlpha: opacity }).stroke();
    this.#end();
  }

  /** Fills the path and ends it. A halo sets it off from the map. */
  fill(color: string, { opacity = 1, halo = 0 } = {}): void {
    Object.assign(this.context, { fillStyle: color, globalAlpha: opacity });
    if (halo) Object.assign(this.context, { strokeStyle: this.palette.halo, lineWidth: halo }).stroke();
    this.context.fill();
    this.#end();
  }

  /** Centred `drop` pixels below the spot. One that would overlap an earlier one is left out. */
  label(text: string, spot: Spot, drop: number, { color, size = 11, ground }: LabelStyle): void {
    const { context } = this;
    const [x, y] = [this.screen.x(spot), this.screen.y(spot) + drop];
    const short = text.length > MAX_LABEL_LENGTH ? `${text.slice(0, MAX_LABEL_LENGTH - 1)}…` : text;
    context.font = `600 ${size}px ${FONT}`;
    const halfWidth = context.measureText(short).width / 2 + 7;
    const overlaps = this.#labels.some(
      (other) => Math.abs(other.y - y) < 15 && Math.abs(other.x - x) < other.halfWidth + halfWidth,
    );
    if (overlaps && !ground) return;
    this.#labels.push({ x, y, halfWidth });
    if (ground) {
      context.roundRect(x - halfWidth, y - 9.5, 2 * halfWidth, 19, 6);
      this.fill(ground);
    } else Object.assign(context, { strokeStyle: this.palette.land, lineWidth: 3.5 }).strokeText(short, x, y);
    Object.assign(context, { fillStyle: color }).fillText(short, x, y);
  }

  #end(): void {
    this.context.globalAlpha = 1;
    this.context.beginPath();
  }
}
