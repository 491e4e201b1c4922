import { setTimeout as sleep } from 'node:timers/promises';

const SETTLE_LIMIT_MS = 180_000;

/** Calls the API with one key. */
export class Client {
  readonly url: string;
  readonly key: string;

  constructor(url: string, key: string) {
    this.url = url;
    this.key = key;
  }

  /** Never throws on a status. A string or bytes are sent as they are. */
  async request(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const isRaw = body === undefined || typeof body === 'string' || body instanceof Uint8Array;
    const response = await fetch(this.url + path, {
      method,
      body: isRaw ? body : JSON.stringify(body),
      headers: { authorization: `Bearer ${this.key}`, 'content-type': 'application/json', ...headers },
    });
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.includes('json');
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  }

  /** These four give the body, and throw unless the status is 2xx. */
  get(path: string) {
    return this.#expectSuccess('GET', path);
  }

  post(path: string, body?: unknown) {
    return this.#expectSuccess('POST', path, body);
  }

  put(path: string, body: unknown) {
    return this.#expectSuccess('PUT', path, body);
  }

  delete(path: string) {
    return this.#expectSuccess('DELETE', path);
  }

  /** Every item of a list, page after page. */
  async all(path: string, limit = 1000) {
    const items = [];
    for (let cursor = ''; ; ) {
      const page = await this.get(`${path}${path.includes('?') ? '&' : '?'}limit=${limit}${cursor}`);
      items.push(...page.items);
      if (page.next === null) return items;
      cursor = `&cursor=${encodeURIComponent(page.next)}`;
    }
  }

  /** Waits until `lag` is 0, and gives the status. */
  async settle(limitMs = SETTLE_LIMIT_MS) {
    for (const deadlineMs = Date.now() + limitMs; ; await sleep(25)) {
      const status = await this.get('/v1/status');
      if (status.lag === 0) return status;
      if (Date.now() > deadlineMs) throw new Error(`The pipeline never settled: ${JSON.stringify(status)}`);
    }
  }

  /** Makes a key and gives a client that uses it. */
  async withKey(request: { role: string; owner?: string; vehicleId?: string }) {
    return new Client(this.url, (await this.post('/v1/keys', request)).key);
  }

  /** Opens a stream of server-sent events, which gather in `events`. */
  async stream(path: string, lastEventId?: string) {
    const closing = new AbortController();
    const headers = {
      authorization: `Bearer ${this.key}`,
      ...(lastEventId && { 'last-event-id': lastEventId }),
    };
    const response = await fetch(this.url + path, { headers, signal: closing.signal });
    const events = [];
    const ended = readEvents(response.body, events).catch(() => {});
    return { status: response.status, events, ended, close: () => closing.abort() };
  }

  async #expectSuccess(method: string, path: string, body?: unknown) {
    const answer = await this.request(method, path, body);
    if (answer.status >= 300)
      throw new Error(`${method} ${path}: ${answer.status} ${JSON.stringify(answer.body)}`);
    return answer.body;
  }
}

async function readEvents(body, events) {
  let rest = '';
  for await (const text of body.pipeThrough(new TextDecoderStream())) {
    const parts = (rest + text).split('\n\n');
    rest = parts.pop();
    for (const part of parts) {
      const [event, id, data] = ['event', 'id', 'data'].map(
        (name) => part.match(`(?:^|\n)${name}: ([^\n]*)`)?.[1],
      );
      if (data) events.push({ event, id, data: JSON.parse(data) });
    }
  }
}
