import { expect, it } from 'vitest';
import { readEndpoint } from './endpoint.ts';

it('moves credentials from the URL to a header, and keeps the path', () => {
  expect(readEndpoint('https://me:p%40ss%2F100%@example.com:9243/search/', 'URL')).toEqual({
    url: 'https://example.com:9243/search',
    authorization: `Basic ${btoa('me:p@ss/100%')}`,
  });
  expect(readEndpoint('http://example.com', 'URL')).toEqual({ url: 'http://example.com' });
});

it('prefers an API key', () => {
  expect(readEndpoint('http://me:pass@example.com', 'URL', 'a2V5').authorization).toBe('ApiKey a2V5');
});

it.each(['me:secret@example.com', 'http://me:secret@'])('refuses %s without repeating it', (text) => {
  expect(() => readEndpoint(text, 'THE_URL')).toThrow(/^THE_URL must be a URL that starts with [^@]+$/);
});
