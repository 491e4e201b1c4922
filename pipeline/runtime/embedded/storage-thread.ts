import { Storage } from './storage.ts';
import { serveThread } from './thread.ts';

serveThread((file: string) => new Storage(file));
