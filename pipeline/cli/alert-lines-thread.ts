import { serveThread } from '../concurrency/thread.ts';
import { AlertRow, unpackAlerts } from '../stream/blocks/alert-block.ts';
import { showAlert } from '../stream/blocks/alert-view.ts';
import { EntriesWriter } from '../stream/entries.ts';

const USUAL_LINE_BYTES = 400;

const lineWriter = {
  write(packed: Uint8Array): Uint8Array {
    const block = unpackAlerts(packed);
    const alert = new AlertRow();
    const out = new EntriesWriter(block.rowCount * USUAL_LINE_BYTES);
    for (let row = 0; row < block.rowCount; row++)
      out.text(`${JSON.stringify(showAlert(alert.read(block, row)))}\n`);
    return out.finish().bytes;
  },
};

export type LineWriter = typeof lineWriter;

serveThread(() => lineWriter);
