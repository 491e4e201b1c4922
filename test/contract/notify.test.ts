import { describe } from 'vitest';
import { embedded } from '../harness.ts';
import { notifyContract } from './notify.contract.ts';
import { notifyOutageContract } from './notify-outage.contract.ts';

describe('notifications, embedded', () => notifyContract(embedded));
describe('an outage, embedded', () => notifyOutageContract(embedded));
