import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { freePort, LOOPBACK } from '../servers/free-port.ts';

const BUSY = { type: 'es_rejected_execution_exception', reason: 'the write queue is full' };
const HEADERS = { 'content-type': 'application/json', 'x-elastic-product': 'Elasticsearch' };

/** Stands before a real Elasticsearch, and refuses the bulk writes that the test tells it to. */
export async function startElasticProxy(target: string) {
  const port = await freePort();
  const proxy = {
    url: `http://${LOOPBACK}:${port}`,
    writeCount: 0,
    /** The bulk requests that Elasticsearch has answered. */
    answerCount: 0,
    refusalCount: 0,
    /** Each bulk request waits for this. */
    hold: async (): Promise<unknown> => undefined,
    /** Whether to answer a whole bulk request with 429. */
    isBusy: () => false,
    /** The status and error for a document that is to be held back. */
    refusalOf: (_action: string, _document: string): { status: number; error?: object } | undefined =>
      undefined,
    stop() {
      server.close().closeAllConnections();
    },
  };

  async function forward({ method, url, headers }, body): Promise<[number, string]> {
    const type = headers['content-type'] && {
      'content-type': headers['content-type'],
      accept: headers.accept,
    };
    const response = await fetch(target + url, { method, headers: type, body: body || undefined });
    return [response.status, await response.text()];
  }

  async function answer(request): Promise<[number, string]> {
    const bytes = await buffer(request);
    const body = String(request.headers['content-encoding'] ? gunzipSync(bytes) : bytes);
    if (!request.url.startsWith('/_bulk')) return forward(request, body);
    proxy.writeCount++;
    await proxy.hold();
    if (proxy.isBusy()) {
      proxy.refusalCount++;
      return [429, JSON.stringify({ error: BUSY, status: 429 })];
    }
    const operations = [...body.matchAll(/\{"(?:(delete)".*\n|(\w+)".*\n(.*\n))/g)].map(
      ([lines, deletion, action = deletion, document = '']) => {
        return { lines, action, refusal: proxy.refusalOf(lines.split('\n')[0], document) };
      },
    );
    const passed = operations.flatMap(({ lines, refusal }) => (refusal ? [] : [lines]));
    proxy.refusalCount += operations.length - passed.length;
    const [status, text] = passed.length > 0 ? await forward(request, passed.join('')) : [200, '{}'];
    proxy.answerCount++;
    if (status !== 200) return [status, text];
    const outcomes = JSON.parse(text).items;
    const items = operations.map(({ action, refusal }) =>
      refusal ? { [action]: { error: BUSY, ...refusal } } : outcomes.shift(),
    );
    return [200, JSON.stringify({ items })];
  }

  const server = createServer((request, response) => {
    answer(request).then(
      ([status, text]) => response.writeHead(status, HEADERS).end(text),
      () => response.destroy(),
    );
  });
  await once(server.listen(port, LOOPBACK), 'listening');
  return proxy;
}
