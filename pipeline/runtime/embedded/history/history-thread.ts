import { serveThread } from '../thread.ts';
import { HistoryFile } from './history-file.ts';

serveThread((file: string) => new HistoryFile(file));
