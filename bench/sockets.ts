import { connect } from 'node:net';

// The load generator shares its cores with the server under test. So requests are built beforehand, and replies are
// only counted. An HTTP client library would use more processor time than either server does.

/** The server is too busy to take the request. It is sent again, as a real client would do. */
const BUSY = 'HTTP/1.1 429';

/** One or more requests, sent in one write. The next batch is sent once all of their replies have arrived. */
export interface RequestBatch {
  bytes: Buffer;
  replyCount: number;
}

/** Gives the length of the reply at `start`, or 0 if it is not all there yet. It throws on a refusal. */
type ReplyLength = (text: string, start: number) => number;

/**
 * A lane is the batches for one connection. Sends all lanes at once, each in order, and reconnects if the server
 * closes a connection.
 */
export async function sendLanes(
  port: number,
  lanes: readonly RequestBatch[][],
  replyLength: ReplyLength,
): Promise<void> {
  await Promise.all(
    lanes.map(async (batches) => {
      for (let sent = 0; sent < batches.length; )
        sent = await sendOnOneConnection(port, batches, sent, replyLength);
    }),
  );
}

function sendOnOneConnection(
  port: number,
  batches: RequestBatch[],
  first: number,
  replyLength: ReplyLength,
): Promise<number> {
  return new Promise((resolve, reject) => {
    const socket = connect({ port, host: '127.0.0.1', noDelay: true })
      .setEncoding('latin1')
      .on('error', reject);
    let [current, replyCount, text] = [first, 0, ''];
    socket.write(batches[current].bytes);
    socket.on('data', (chunk: string) => {
      text += chunk;
      let start = 0;
      for (let length = replyLength(text, 0); length > 0; length = replyLength(text, start)) {
        start += length;
        replyCount++;
      }
      const isClosing = start > 0 && text.includes('Connection: close');
      const isBusy = text.startsWith(BUSY);
      text = text.slice(start);
      if (replyCount < batches[current].replyCount) return;
      replyCount = 0;
      if (!isBusy) current++;
      if (current < batches.length && !isClosing) return void socket.write(batches[current].bytes);
      socket.resetAndDestroy();
      resolve(current);
    });
  });
}

export function httpReplyLength(text: string, start: number): number {
  const headEnd = text.indexOf('\r\n\r\n', start);
  if (headEnd < 0) return 0;
  const end = headEnd + 4 + Number(/content-length: (\d+)/i.exec(text.slice(start, headEnd))?.[1]);
  if (end > text.length) return 0;
  if (text[start + 9] !== '2' && !text.startsWith(BUSY, start))
    throw new Error(`A request was refused: ${text.slice(start, end)}`);
  return end - start;
}

export function respReplyLength(text: string, start: number): number {
  let end = start;
  for (let partsLeft = 1; partsLeft > 0; partsLeft--) {
    const lineEnd = text.indexOf('\r\n', end);
    if (lineEnd < 0) return 0;
    const kind = text[end];
    if (kind === '-') throw new Error(`A command was refused: ${text.slice(end, lineEnd)}`);
    const size = kind === '*' || kind === '$' ? Number(text.slice(end + 1, lineEnd)) : -1;
    end = lineEnd + 2;
    if (kind === '*') partsLeft += size;
    else if (size >= 0) end += size + 2;
  }
  return end > text.length ? 0 : end - start;
}

/**
 * Spreads items over lanes, and packs each lane's items into batches. Items with the same `laneNumber`, such as one
 * vehicle's positions, stay in one lane and so in order.
 */
export function toLanes<Item>(
  items: readonly Item[],
  { lanes, batchSize }: { lanes: number; batchSize: number },
  laneNumber: (item: Item, index: number) => number,
  pack: (items: Item[]) => RequestBatch,
): RequestBatch[][] {
  const dealt: Item[][] = Array.from({ length: lanes }, () => []);
  for (const [index, item] of items.entries()) dealt[laneNumber(item, index) % lanes].push(item);
  return dealt.map((lane) => inParts(lane, batchSize).map(pack));
}

export function inParts<Item>(items: readonly Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, part) =>
    items.slice(part * size, (part + 1) * size),
  );
}
