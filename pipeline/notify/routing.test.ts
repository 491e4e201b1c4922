import { expect, it } from 'vitest';
import { AlertRow } from '../stream/blocks/alert-block.ts';
import { destinationsFor, isNews, MAX_ALERT_AGE_MS } from './routing.ts';

it.each([
  ['an enter', { type: 'enter' }, true],
  ['an enter found under way', { type: 'enter', initial: true }, false],
  ['the exit from a visit found under way', { type: 'exit', initial: true }, true],
  ['a breach found under way', { type: 'breach', initial: true }, true],
  ['a close by an edit', { type: 'clear', reason: 'deleted' }, false],
  ['a late alert', { type: 'breach', late: true }, true],
  ['one just a day old', { createdAtMs: MAX_ALERT_AGE_MS }, true],
  ['one over a day old', { createdAtMs: MAX_ALERT_AGE_MS + 1 }, false],
])('%s', (_name, fields, expected) => {
  expect(isNews(Object.assign(new AlertRow(), { timeMs: 0, createdAtMs: 0 }, fields))).toBe(expected);
});

it.each([
  ['breach', [{ sms: '+1' }, { email: 'a@b' }, { webhook: 'http://a' }], [0, 1, 2]],
  ['clear', [{ sms: '+1' }, { email: 'a@b' }, { webhook: 'http://a' }], [1, 2]],
  ['clear', [{ sms: '+1', types: ['clear'] }], [0]],
  [
    'exit',
    [
      { sms: '+1', types: ['enter'] },
      { sms: '+1', types: ['exit'] },
    ],
    [1],
  ],
  ['exit', [{ email: 'a@b' }, { email: 'A@B' }], [0]],
  ['exit', [{ email: 'a@b', types: [] }], []],
])('sends %s for %j to %j', (type, destinations, expected) => {
  expect(destinationsFor(type as never, destinations as never)).toEqual(
    expected.map((index) => destinations[index]),
  );
});
