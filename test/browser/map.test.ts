import { afterAll, beforeAll, describe } from 'vitest';
import { embedded, startServer } from '../harness.ts';
import { hasChromium } from '../servers/chromium.ts';
import { accessFlows } from './access.flows.ts';
import { useBrowser } from './browser.ts';
import { dayFlows } from './day.flows.ts';
import { editFlows } from './edits.flows.ts';
import { fenceFlows } from './fences.flows.ts';
import { fleetFlows } from './fleet.flows.ts';
import { importFlows } from './imports.flows.ts';
import { messageFlows } from './messages.flows.ts';
import { serverFlows } from './server.flows.ts';
import { setupFlows } from './setup.flows.ts';
import { tetherContract } from './tether.contract.ts';

// One file, so that one Chromium runs at a time. Each flow has an owner of its own on the shared server.
describe.skipIf(!hasChromium)('the map', { timeout: 120_000 }, () => {
  const openMap = useBrowser();
  let server;
  beforeAll(async () => {
    server = await startServer();
  });
  afterAll(() => server?.remove());

  describe('the main job', () => tetherContract(embedded, openMap));
  describe('access', () => accessFlows(() => server, openMap));
  describe('fences', () => fenceFlows(() => server, openMap));
  describe('edits', () => editFlows(() => server, openMap));
  describe('imports', () => importFlows(() => server, openMap));
  describe('messages', () => messageFlows(openMap));
  describe('the fleet', () => fleetFlows(() => server, openMap));
  describe('set-up', () => setupFlows(() => server, openMap, embedded));
  describe('a day', () => dayFlows(() => server, openMap, embedded));
  describe('its server', () => serverFlows(openMap));
});
