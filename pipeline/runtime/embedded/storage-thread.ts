import { serveThread } from '../../concurrency/thread.ts';
import { Storage } from './storage.ts';
import { explainStorageError } from './storage-error.ts';

serveThread((file: string) => new Storage(file), explainStorageError);
