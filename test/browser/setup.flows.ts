import { expect, it } from 'vitest';
import { Client } from '../client.ts';
import { HOME, ownerWithVan, press, row, see } from './browser.ts';
import { field } from './forms.ts';
import { journeyFlows } from './journey.flows.ts';
import { ruleFlows } from './rules.flows.ts';
import { scanCode } from './screenshots.ts';
import { streetFlows } from './streets.flows.ts';

export function setupFlows(server, openMap, deploy) {
  it('adds a vehicle, connects OwnTracks by its QR code, and renames, tags and retires it', async () => {
    const client = await server().withKey({ role: 'owner', owner: 'adding' });
    const stored = () => client.get('/v1/vehicles/adding%2Fred-van');
    await client.put('/v1/vehicles/adding%2Ftaken', { name: 'First' });
    const page = await openMap(client);
    await page.goto(`${client.url}/#/vehicles/add-vehicle`);
    await field(page, 'Name').fill('Taken');
    await press(page, 'Add vehicle');
    await see(page, 'already has the id “adding/taken”');
    await field(page, 'Name').fill('Red van');
    await press(page, 'Add vehicle');
    await press(page, 'Connect a phone');
    await see(page, 'A phone cannot reach 127.0.0.1');
    await field(page, 'OwnTracks').check();
    await press(page, 'Make the code');
    const link = await scanCode(page, 'OwnTracks');
    expect([link.protocol, link.pathname]).toEqual(['owntracks:', '/config']);
    const { url, username, password, ...rest } = JSON.parse(atob(link.searchParams.get('inline')));
    expect(rest).toMatchObject({ _type: 'configuration', mode: 3, auth: true });
    const body = JSON.stringify({
      _type: 'location',
      lat: HOME.latitude,
      lon: HOME.longitude,
      tst: Math.floor(Date.now() / 1000),
    });
    await fetch(url, {
      method: 'POST',
      body,
      headers: { authorization: `Basic ${btoa(`${username}:${password}`)}` },
    });
    await see(page, 'It is on the map');
    await field(page, 'Address that the phone calls').fill('https://fleet.example.com/map/');
    await page.getByRole('alert').waitFor({ state: 'detached' });
    await field(page, 'Traccar Client').check();
    expect((await scanCode(page, 'Traccar Client')).href).toBe(
      `https://fleet.example.com/map/v1/devices/traccar/${password}?id=adding%2Fred-van`,
    );

    await press(page, 'Back');
    await press(page, 'Edit');
    await field(page, 'Tags').fill('cold\nnorth');
    await client.put('/v1/vehicles/adding%2Fred-van', { name: 'Named elsewhere' });
    await press(page, 'Save vehicle');
    await see(page, 'Saved Named elsewhere.');
    await press(page, 'Edit');
    await field(page, 'Name').fill('Old van');
    await press(page, 'Retire');
    await press(page, 'Retire it');
    await see(page, 'Retired Old van.');
    expect(await stored()).toMatchObject({ name: 'Old van', tags: ['cold', 'north'], retired: true });
    await press(page, 'Bring it back');
    await see(page, 'Connect a phone');
    expect((await stored()).retired).toBeUndefined();
  });

  it('makes a named key that expires, shows it once, and finds and revokes it', async () => {
    const expiresAt = '2090-01-01T00:00:00.000Z';
    const client = await server().withKey({ role: 'owner', owner: 'keying', name: 'Boss', expiresAt });
    const page = await openMap(client);
    await press(page, 'Keys');
    await row(page, 'Boss').getByText('Yours').waitFor();
    await press(page, 'New key');
    await field(page, 'Name').fill('Night desk');
    await page.getByRole('combobox', { name: 'Expires' }).selectOption('On a date');
    await field(page, 'Date and time').fill('2091-01-01T00:00');
    await press(page, 'Make the key');
    await see(page, /^“Expires” must be no later than/);
    await field(page, 'Date and time').fill('2089-06-01T12:00');
    await press(page, 'Make the key');
    const viewer = new Client(client.url, await field(page, 'The key').inputValue());
    expect(await viewer.get('/v1/map')).toMatchObject({ role: 'viewer', owner: 'keying' });
    await press(page, 'Done');
    await row(page, 'Boss').waitFor();
    await field(page, 'Find a key').fill('night');
    await row(page, 'Boss').waitFor({ state: 'detached' });
    await row(page, 'Expires 1 Jun 2089').getByRole('button', { name: 'Revoke' }).click();
    await press(page, 'Revoke for good');
    await see(page, 'No key matches');
    expect((await viewer.request('GET', '/v1/map')).status).toBe(401);
  });

  it("says when a tether has ended, is outside its schedule or is a former owner's, and keeps its form offline", async () => {
    const { client, vehicleId } = await ownerWithVan(server(), 'former');
    const tether = (fields) => client.post('/v1/fences', { vehicleId, distance: 200, ...fields });
    const page = await openMap(server());
    await tether({ endsAt: '2020-01-01T00:00:00Z' });
    await page.goto(`${client.url}/#/vehicles/vehicle?vehicleId=${vehicleId}`);
    await see(page, 'Its tether has ended');
    const [from, to] = [2, 3].map((hours) =>
      new Date(Date.now() + hours * 3_600_000).toISOString().slice(11, 16),
    );
    await tether({ schedule: { timeZone: 'UTC', windows: [{ from, to }] } });
    await row(page, 'Its tether is outside its schedule').getByText(from).waitFor();
    await tether({});
    await server().put(`/v1/vehicles/${vehicleId}`, { owner: 'latter' });
    await page.reload();
    await see(page, "A former owner's tether");

    await field(page, 'Distance (m)').fill('300');
    await page.context().setOffline(true);
    await see(page, 'This may be out of date');
    await page.context().setOffline(false);
    await press(page, 'Take it off');
    await press(page, 'Delete the tether');
    await row(page, "A former owner's tether").waitFor({ state: 'detached' });
    expect(await client.all('/v1/fences')).toEqual([]);
    expect(await field(page, 'Distance (m)').inputValue()).toBe('300');
  });

  ruleFlows(server, openMap);
  streetFlows(server, openMap);
  journeyFlows(deploy, openMap);
}
