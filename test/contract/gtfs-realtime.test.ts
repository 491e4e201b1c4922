import { embedded } from '../harness.ts';
import { gtfsRealtimeContract } from './gtfs-realtime.contract.ts';

gtfsRealtimeContract(embedded);
