import { describe, expect, it } from 'vitest';
import { parseJson } from '../text/json-text.ts';
import { isAnswer, readAnswer, readOrder } from './read-order.ts';

const NOW_MS = Date.UTC(2027, 0, 1, 10);
const sound = { orderId: 'o', latitude: 30, longitude: -97 };
const read = (value) => readOrder(value, NOW_MS, 'America/Chicago');

describe('reading an order', () => {
  it('fills in the defaults, and leaves out what is not ours', () => {
    expect(read({ ...sound, status: 'assigned', vehicleId: 'v', basket: [1] })).toEqual({
      ...sound,
      status: 'searching',
      maxDistanceMeters: 5000,
      tags: [],
      offerSeconds: 0,
      expiresAt: '2027-01-01T10:10:00.000Z',
      createdAt: '2027-01-01T10:00:00.000Z',
      timestamp: '2027-01-01T10:00:00.000Z',
      version: 1,
    });
  });

  it('takes the usual spellings', () => {
    const spelled = {
      order_id: 77,
      lat: '30,5',
      LNG: -97,
      tags: 'bike',
      max_distance_meters: '900',
      expires_at: '2027-01-01 05:00:00',
    };
    expect(read(spelled)).toMatchObject({
      orderId: '77',
      latitude: 30.5,
      longitude: -97,
      tags: ['bike'],
      maxDistanceMeters: 900,
      expiresAt: '2027-01-01T11:00:00.000Z',
    });
    expect(read({ y: 1, ...sound, x: 2 })).toMatchObject(sound);
  });

  it.each([
    [{ orderId: undefined }, 'orderId is missing'],
    [{ orderId: 'a\u001fb' }, 'orderId holds a control character'],
    [{ latitude: -97, longitude: 30 }, 'look swapped'],
    [{ latitude: 0, longitude: 0 }, 'both 0'],
    [{ maxDistanceMeters: -1 }, 'maxDistanceMeters must'],
    [{ offerSeconds: 'soon' }, 'offerSeconds must'],
    [{ expiresAt: 'tonight' }, 'expiresAt'],
    [{ tags: [{}] }, 'tags must be text'],
  ])('refuses %j', (fields, message) => {
    expect(() => read({ ...sound, ...fields })).toThrow(message);
  });

  it('refuses what is no object', () => {
    expect(() => read(null)).toThrow('must be a JSON object');
    expect(() => read(parseJson('{"orderId":'))).toThrow('not valid JSON');
  });

  it('reads answers, of which accept and decline must name their courier', () => {
    expect([isAnswer(sound), isAnswer({ Action: 'cancel' })]).toEqual([false, true]);
    expect(readAnswer({ orderId: 1, action: 'accept', courier_id: 2 })).toEqual({
      orderId: '1',
      action: 'accept',
      vehicleId: '2',
    });
    expect(() => readAnswer({ orderId: 'o', action: 'decline' })).toThrow('vehicleId is missing');
    expect(() => readAnswer({ orderId: 'o', action: 'take' })).toThrow('action must be one of');
  });
});
