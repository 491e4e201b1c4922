import { embedded } from '../harness.ts';
import { busDayContract } from './bus-day.contract.ts';

busDayContract(embedded, async (server) => ({
  send: (positions) => server.post('/v1/positions', positions),
}));
