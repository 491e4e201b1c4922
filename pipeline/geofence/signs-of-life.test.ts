import { afterEach, expect, test, vi } from 'vitest';
import { startDriver } from '../../test/driver.ts';
import { CENTER, circle } from '../../test/scenario.ts';

const { latitude: lat, longitude: lon } = CENTER;
const nowSeconds = () => Math.floor(Date.now() / 1000);

afterEach(() => vi.useRealTimers());

async function watched() {
  const driver = await startDriver();
  await driver.post('/v1/fences', circle({ rule: 'keep-in', silentSeconds: 300 }));
  const phone = await driver.withKey({ role: 'device', vehicleId: 'v' });
  const types = async () => {
    await driver.advance();
    await driver.settle();
    return (await driver.all('/v1/alerts')).map(({ type }) => type);
  };
  return { driver, phone, types };
}

const ownTracks = (tst, extras?) => [
  '/v1/devices/owntracks',
  { _type: 'location', lat, lon, tst, ...extras },
];
const osmAnd = (query) => [`/v1/devices/osmand?${new URLSearchParams({ id: 'v', ...query })}`];
const forwarded = (tst, attributes = {}, valid = true) => [
  '/v1/devices/traccar',
  {
    device: { uniqueId: 'v' },
    position: { ...CENTER, fixTime: new Date(1000 * tst).toISOString(), valid, attributes },
  },
];

test.each([
  ["OwnTracks' pings", ownTracks, (tst) => ownTracks(tst, { t: 'p', created_at: nowSeconds() })],
  [
    'pings of a fix that was an hour old',
    (tst) => ownTracks(tst - 3600),
    (tst) => ownTracks(tst - 3600, { t: 'p' }),
  ],
  [
    "Traccar Client's heartbeats",
    (timestamp) => osmAnd({ lat, lon, timestamp }),
    () => osmAnd({ timestamp: nowSeconds(), batt: 80 }),
  ],
  ["a Traccar server's repeats", forwarded, (tst) => forwarded(tst, { ignition: false })],
])('%s postpone silent until they stop', async (_name, fix, sign) => {
  const { driver, phone, types } = await watched();
  const tst = nowSeconds();
  await phone.post(...fix(tst));
  for (let count = 0; count < 3; count++) {
    await driver.advance(200);
    await phone.post(...sign(tst));
  }
  await driver.advance(200);
  await phone.post(...ownTracks(nowSeconds()));
  await driver.advance(200);
  await phone.post(...osmAnd({ batt: 79 }));
  await driver.advance(299);
  expect(await types()).toEqual([]);
  await driver.advance(2);
  expect(await types()).toEqual(['silent']);
  expect(await driver.all('/v1/positions')).toHaveLength(2);
});

test('the attributes of a repeat count, and an invalid one postpones nothing', async () => {
  const { driver, phone, types } = await watched();
  const tst = nowSeconds();
  await phone.post(...forwarded(tst, { ignition: true }));
  await phone.post(...forwarded(tst, { ignition: false }));
  await driver.advance(200);
  await phone.post(...forwarded(tst, { alarm: 'powerCut' }, false));
  await driver.advance(102);
  expect(await types()).toEqual(['silent']);
  expect((await driver.get('/v1/vehicles/v')).attributes).toMatchObject({
    ignition: false,
    alarm: 'powerCut',
  });
});
