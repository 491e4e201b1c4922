import { describe } from 'vitest';
import { TableJobs } from '../../pipeline/runtime/embedded/table-jobs.ts';
import { jobsContract } from './jobs.contract.ts';
import { silent, temporaryEmbedded } from './jobs-fixtures.ts';

describe('jobs in a table', () => {
  jobsContract(async () => {
    const { store, close } = await temporaryEmbedded();
    return { open: () => new TableJobs(store, silent), remove: close };
  });
});
