import { type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import type { Client } from '../client.ts';
import { chromiumArguments, chromiumPath } from '../servers/chromium.ts';

/** WebGL without a graphics card. A canvas is far quicker drawn directly than through that. */
const SOFTWARE_GRAPHICS = [
  '--use-angle=swiftshader',
  '--enable-unsafe-swiftshader',
  '--disable-accelerated-2d-canvas',
];
const WAIT_MS = 30_000;

export const HOME = { latitude: 48.2, longitude: 16.37 };
export const POLL = { timeout: WAIT_MS, interval: 100 };

export interface Opening extends BrowserContextOptions {
  /** What follows the slash. By default, the client's key. */
  path?: string;
  /** Another origin that the page may call. */
  mayCall?: string;
}

/**
 * One Chromium for a suite. After each test, its pages are closed, and it fails if one of them threw, broke the
 * content security policy, opened a dialog or called another host.
 */
export function useBrowser() {
  let browser;
  let faults: string[] = [];
  beforeAll(async () => {
    browser = await chromium.launch({
      executablePath: chromiumPath,
      args: [...chromiumArguments, ...SOFTWARE_GRAPHICS],
    });
  });
  afterEach(async () => {
    for (const context of browser.contexts()) await context.close();
    const found = faults;
    faults = [];
    expect(found).toEqual([]);
  });
  afterAll(() => browser?.close());

  return async function openMap(client: Client, { path, mayCall, ...options }: Opening = {}): Promise<Page> {
    const context = await browser.newContext({
      viewport: { width: 900, height: 640 },
      locale: 'en-GB',
      timezoneId: 'UTC',
      reducedMotion: 'reduce',
      ...options,
    });
    context.setDefaultTimeout(WAIT_MS);
    await context.exposeFunction('reportViolation', (text) => faults.push(`Policy: ${text}`));
    await context.addInitScript(() =>
      addEventListener('securitypolicyviolation', (event) =>
        window.reportViolation(`${event.violatedDirective} ${event.blockedURI}`),
      ),
    );
    context.on('request', (request) => {
      const { origin, protocol } = new URL(request.url());
      if (protocol !== 'data:' && origin !== client.url && origin !== mayCall)
        faults.push(`Called ${origin}`);
      if (request.url().split('#')[0].includes(client.key)) faults.push('The key was in a URL');
    });
    const page = await context.newPage();
    page.on('pageerror', (error) => faults.push(`Threw: ${error.stack}`));
    page.on('dialog', (dialog) =>
      dialog.type() === 'beforeunload' ? dialog.accept() : faults.push(`Dialog: ${dialog.message()}`),
    );
    page.on('console', (message) => {
      // Chromium notes every refused request too, and some are meant.
      const isFault =
        message.type() === 'error' && !/Failed to load resource|Failed to fetch/.test(message.text());
      if (isFault) faults.push(`Logged: ${message.text()}`);
    });
    await page.goto(`${client.url}/${path ?? `#key=${client.key}`}`);
    if (path === undefined) await page.locator('.overlay').waitFor();
    return page;
  };
}

export function press(page: Page, name: string) {
  return page.getByRole('button', { name, exact: true }).click();
}

export function row(page: Page, text: string) {
  return page.getByRole('listitem').filter({ hasText: text }).first();
}

export function see(page: Page, text: string | RegExp) {
  return page.getByText(text).filter({ visible: true }).first().waitFor();
}

/** A point of the page, so many pixels right of and below the middle of the map. */
export async function onMap(page: Page, right: number, down: number): Promise<[number, number]> {
  const { x, y, width, height } = await page.locator('.overlay').boundingBox();
  return [x + width / 2 + right, y + height / 2 + down];
}

export async function clickMap(page: Page, right: number, down: number) {
  const point = await onMap(page, right, down);
  await page.mouse.move(...point, { steps: 2 });
  await page.mouse.click(...point);
}

export async function drag(page: Page, from: [number, number], to: [number, number]) {
  await page.mouse.move(...from, { steps: 2 });
  await page.mouse.down();
  await page.mouse.move(...to, { steps: 6 });
  await page.mouse.up();
}

/** How many pixels of the vehicles' canvas have a colour, and their mean distance from its left edge. */
export function painted(page: Page, color: string): Promise<{ count: number; meanX: number }> {
  return page.locator('.overlay').evaluate((canvas: HTMLCanvasElement, hex) => {
    const wanted = [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));
    const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    let [count, sumX] = [0, 0];
    for (let at = 0; at < data.length; at += 4) {
      if (data[at + 3] < 150 || wanted.some((part, index) => Math.abs(data[at + index] - part) > 3)) continue;
      count++;
      sumX += (at / 4) % canvas.width;
    }
    return { count, meanX: sumX / count };
  }, color);
}

/** A new owner with one vehicle at `HOME`, and a client with that owner's key. */
export async function ownerWithVan(admin: Client, owner: string, name = 'Blue van') {
  const vehicleId = `${owner}-van`;
  await admin.put(`/v1/vehicles/${vehicleId}`, { owner, name });
  await admin.post('/v1/positions', { vehicleId, ...HOME, heading: 90, speed: 30 });
  await admin.settle();
  return { client: await admin.withKey({ role: 'owner', owner }), vehicleId };
}

export function circleAt({ latitude, longitude }, radiusMeters: number) {
  return { geometry: { type: 'Point', coordinates: [longitude, latitude] }, radiusMeters };
}

/** The first line of each item of a list. */
export function titles(page: Page, list: string): Promise<string[]> {
  return page.getByRole('list', { name: list, exact: true }).locator('li strong').allTextContents();
}
