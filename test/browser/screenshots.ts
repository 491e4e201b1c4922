import jsQR from 'jsqr';
import type { Page } from 'playwright-core';
import { onMap } from './browser.ts';

/** The colour on screen, so many pixels right of and below the middle of the map. */
export async function colorOnMap(page: Page, right: number, down: number): Promise<string> {
  const [x, y] = await onMap(page, right, down);
  const { data } = await decode(page, await page.screenshot({ clip: { x, y, width: 1, height: 1 } }));
  return `#${data.subarray(0, 3).toString('hex')}`;
}

/** What a camera would read from the QR code for an app. */
export async function scanCode(page: Page, app: string): Promise<URL> {
  const picture = await page.getByRole('img', { name: `Settings for ${app}` }).screenshot();
  const { data, width, height } = await decode(page, picture);
  return new URL(jsQR(new Uint8ClampedArray(data), width, height).data);
}

export async function decode(page: Page, png: Buffer) {
  const { pixels, ...size } = await page.evaluate(async (base64) => {
    const image = await createImageBitmap(new Blob([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))]));
    const { width, height } = image;
    const context = new OffscreenCanvas(width, height).getContext('2d');
    context.drawImage(image, 0, 0);
    const bytes = Array.from(context.getImageData(0, 0, width, height).data, (b) => String.fromCharCode(b));
    return { pixels: btoa(bytes.join('')), width, height };
  }, png.toString('base64'));
  return { data: Buffer.from(pixels, 'base64'), ...size };
}
