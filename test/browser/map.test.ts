import { describe } from 'vitest';
import { embedded } from '../harness.ts';
import { hasChromium } from '../servers/chromium.ts';
import { mapContract } from './map.contract.ts';

describe.skipIf(!hasChromium)('the map', { timeout: 120_000 }, () => mapContract(embedded));
