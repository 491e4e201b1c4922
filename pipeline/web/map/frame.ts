import type { Screen, Spot } from './mercator.ts';
import type { Palette } from './palette.ts';

const FONT = '"Inter Variable", system-ui, sans-serif';
const MAX_LABEL_LENGTH = 28;

export interface LabelStyle {
  color: string;
  size?: number;
  spacing?: number;
  /** A colour: the label is then a tag, which is drawn whatever lies under it. */
  ground?: string;
}

interface Label {
  text: string;
  x: number;
  y: number;
  halfWidth: number;
  style: LabelStyle;
}

/** One drawing of the overlay, with the strokes that its parts share. */
export class Frame {
  readonly context: CanvasRenderingContext2D;
  readonly screen: Screen;
  readonly palette: Palette;
  readonly nowMs: number;
  readonly #drawn: Label[] = [];
  readonly #waiting: Label[] = [];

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

  /** A tag is drawn at once. Any other label waits for `finish`. It is centred `drop` pixels below the spot. */
  label(whole: string, spot: Spot, drop: number, style: LabelStyle): void {
    const text = whole.length > MAX_LABEL_LENGTH ? `${whole.slice(0, MAX_LABEL_LENGTH - 1)}…` : whole;
    const halfWidth = this.#styled(style).measureText(text).width / 2 + 7;
    const label = { text, x: this.screen.x(spot), y: this.screen.y(spot) + drop, halfWidth, style };
    (style.ground ? this.#drawn : this.#waiting).push(label);
    if (!style.ground) return;
    this.context.roundRect(label.x - halfWidth, label.y - 9.5, 2 * halfWidth, 19, 6);
    this.fill(style.ground);
    this.#styled(style).fillText(text, label.x, label.y);
  }

  /** Draws the labels under all else, leaving out each that would overlap a tag or an earlier label. */
  finish(): void {
    const halo = {
      globalCompositeOperation: 'destination-over',
      strokeStyle: this.palette.land,
      lineWidth: 3.5,
    };
    Object.assign(this.context, halo);
    for (const label of this.#waiting) {
      const { text, x, y, halfWidth, style } = label;
      const overlaps = (other: Label): boolean =>
        Math.abs(other.y - y) < 15 && Math.abs(other.x - x) < other.halfWidth + halfWidth;
      if (this.#drawn.some(overlaps)) continue;
      this.#drawn.push(label);
      this.#styled(style).fillText(text, x, y);
      this.context.strokeText(text, x, y);
    }
  }

  #styled({ color, size = 11, spacing = 0 }: LabelStyle): CanvasRenderingContext2D {
    const font = `600 ${size}px ${FONT}`;
    return Object.assign(this.context, { font, fillStyle: color, letterSpacing: `${spacing}px` });
  }

  #end(): void {
    this.context.globalAlpha = 1;
    this.context.beginPath();
  }
}
