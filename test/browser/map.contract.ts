import { afterAll, beforeAll, describe } from 'vitest';
import { type Deploy, startServer } from '../harness.ts';
import { accessFlows } from './access.flows.ts';
import { addressFlows } from './addresses.flows.ts';
import { useBrowser } from './browser.ts';
import { dayFlows } from './day.flows.ts';
import { editFlows } from './edits.flows.ts';
import { fenceFlows } from './fences.flows.ts';
import { fleetFlows } from './fleet.flows.ts';
import { importFlows } from './imports.flows.ts';
import { inboxFlows } from './inbox.flows.ts';
import { listFlows } from './lists.flows.ts';
import { messageFlows } from './messages.flows.ts';
import { serverFlows } from './server.flows.ts';
import { setupFlows } from './setup.flows.ts';
import { tetherContract } from './tether.contract.ts';

/** Every flow, in one Chromium. Each has an owner of its own on the shared server. */
export function mapContract(deploy: Deploy) {
  const openMap = useBrowser();
  let server;
  beforeAll(async () => {
    server = await startServer(deploy());
  });
  afterAll(() => server?.remove());

  describe('the main job', () => tetherContract(deploy, openMap));
  describe('access', () => accessFlows(() => server, openMap));
  describe('fences', () => fenceFlows(() => server, openMap));
  describe('edits', () => editFlows(() => server, openMap));
  describe('imports', () => importFlows(() => server, openMap));
  describe('messages', () => messageFlows(openMap, deploy));
  describe('lists', () => listFlows(() => server, openMap));
  describe('the inbox', () => inboxFlows(() => server, openMap));
  describe('addresses', () => addressFlows(() => server, openMap));
  describe('the fleet', () => fleetFlows(() => server, openMap));
  describe('set-up', () => setupFlows(() => server, openMap, deploy));
  describe('a day', () => dayFlows(() => server, openMap, deploy));
  describe('its server', () => serverFlows(openMap, deploy));
}
