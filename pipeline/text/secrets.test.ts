import { expect, it } from 'vitest';
import { LIMITS } from '../../schemas/limits.ts';
import { inputText, parseJson } from './json-text.ts';
import { withoutSecrets } from './secrets.ts';

const KEY = `fl_${'aB3-'.repeat(8)}`;

it.each([
  ['{"id":"van","token":"a \\" b","lat":', '{"id":"van","token":"***","lat":'],
  ['{"id":"van","pushToken": "cut sho', '{"id":"van","pushToken": "***"'],
  ["{'id':'van','password':'hush'}", "{'id':'van','password':***}"],
  [String.raw`{"notify":"[{\"secret\":\"hush\"}]"`, String.raw`{"notify":"[{\"secret\":***\"}]"`],
  ['id=van&api_key=hush&monkey=7', 'id=van&api_key=***&monkey=7'],
  ['Authorization: Bearer hush', 'Authorization: ***'],
  [`GET /osmand/${KEY}?lat=1`, 'GET /osmand/***?lat=1'],
  [
    '{"webhook":"https://me:p@ss@example.com/in?token=hush"',
    '{"webhook":"https://***@example.com/in?token=***"',
  ],
  ['{"email":"ops@example.com","url":"https://example.com/@ops"', undefined],
])('lists the unreadable input %s without its secrets', (text, shown = text) => {
  expect(inputText(parseJson(text))).toBe(shown);
});

it('hides a key that lies across the end of what is listed', () => {
  const padding = ' '.repeat(LIMITS.rejectedInputBytes - 30);
  expect(inputText(padding + KEY)).toBe(`${padding}***`);
});

it('quotes the place of a fault in JSON only if the text holds no secret', () => {
  expect(parseJson('{"password":hush}').reason).toBe("the input is not valid JSON: Unexpected token 'h'");
  expect(parseJson('{"name":van}').reason).toContain('"name":van');
});

it('takes secrets out of a value, at any depth', () => {
  const value = {
    a: [{ pass: 'hush', note: `use ${KEY}.` }],
    k: KEY,
    feed: 'rtsp://me:hush@camera/1',
    n: null,
  };
  expect(withoutSecrets(value)).toEqual({ a: [{ note: 'use ***.' }], feed: 'rtsp://***@camera/1', n: null });
});
