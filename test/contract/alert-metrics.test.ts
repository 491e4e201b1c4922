import { embedded } from '../harness.ts';
import { alertMetricsContract } from './alert-metrics.contract.ts';

alertMetricsContract(embedded);
