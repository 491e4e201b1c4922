import { embedded } from '../harness.ts';
import { erasedStreamContract } from './erased-stream.contract.ts';

erasedStreamContract(embedded);
