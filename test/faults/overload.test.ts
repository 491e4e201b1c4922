import { embedded } from '../harness.ts';
import { IS_LONG_FORM } from './kills.ts';
import { overloadContract } from './overload.contract.ts';

// Several times the backlog that the server allows itself.
overloadContract(embedded, IS_LONG_FORM ? 1200 : 400);
