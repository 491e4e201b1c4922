import { expect, test } from 'vitest';
import { readSettings } from './read-settings.ts';

const mqttUrl = 'mqtt://user:hush@broker';
const gtfsRealtimeUrl = 'https://example.com/feed';

test('a topic may hold spaces, and a header a colon', () => {
  const given = { mqttUrl, mqttTopic: 'my fleet/+/gps, #', gtfsRealtimeUrl, gtfsRealtimeHeader: 'Key: a:b' };
  expect(readSettings(given)).toMatchObject({
    mqtt: { topics: ['my fleet/+/gps', '#'], sessionCount: 1, alertTopic: 'fenceline/alerts' },
    gtfsRealtime: { headers: { Key: 'a:b' }, intervalMs: 15_000 },
  });
});

test.each([
  [{ mqttTopic: 'fleet/#' }, 'also needs --mqtt-url'],
  [{ mqttUrl: 'https://user:hush@broker' }, 'starts with mqtt://'],
  [{ mqttUrl, mqttTopic: 'fleet/#/gps' }, 'a whole level'],
  [{ mqttUrl, mqttTopic: 'van+' }, 'a whole level'],
  [{ mqttUrl, mqttTopic: '$share/g/fleet' }, '--mqtt-sessions'],
  [{ mqttUrl, mqttTopic: 'fleet/+', mqttAlertTopic: 'fleet/' }, 'where alerts are published'],
  [{ mqttUrl, mqttAlertTopic: 'alerts/#' }, 'no wildcard'],
  [{ mqttUrl, mqttCaFile: import.meta.filename }, 'mqtts://'],
  [{ gtfsRealtimeUrl, gtfsRealtimeHeader: 'hush' }, 'a name, a colon and a value'],
])('refuses %j, and repeats no secret', (given, fault) => {
  expect(() => readSettings(given)).toThrow(fault);
  expect(() => readSettings(given)).not.toThrow('hush');
});
