import { serveThread } from '../../../concurrency/thread.ts';
import { explainStorageError } from '../storage-error.ts';
import { HistoryFile } from './history-file.ts';

serveThread((file: string) => new HistoryFile(file), explainStorageError);
