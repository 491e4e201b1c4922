import { existsSync } from 'node:fs';
import { findProgram } from './programs.ts';
import { skipLoudly } from './skip-loudly.ts';

const PROGRAMS = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];

/** The browser that CHROMIUM_PATH names, or else the first on the path. */
export const chromiumPath: string | undefined =
  process.env.CHROMIUM_PATH || PROGRAMS.map(findProgram).find(Boolean);

/** For `describe.skipIf(!hasChromium)`. */
export const hasChromium: boolean = chromiumPath !== undefined;

/** Keeps the browser from calling anything but the page under test. */
export const chromiumArguments: string[] = [
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

if (chromiumPath === undefined) {
  skipLoudly('The browser tests', 'Install Chromium, or set CHROMIUM_PATH to a Chromium or Chrome program.');
} else if (!existsSync(chromiumPath)) {
  throw new Error(`CHROMIUM_PATH names ${chromiumPath}, which does not exist.`);
}
