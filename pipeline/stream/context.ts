import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import type { Settings } from '../../schemas/settings.ts';
import type { Catalogue } from '../fences/catalogue.ts';
import type { Runtime } from '../ports/runtime.ts';
import type { StageHealth } from './stage-health.ts';
import type { Stage } from './stages.ts';

/** What topologies and services work with. There is one for a process. */
export interface Context {
  readonly runtime: Runtime;
  readonly settings: Settings;
  readonly logger: Logger;
  readonly metrics: Registry;
  readonly health: StageHealth;
  /** Follows its topic, a moment behind. */
  readonly catalogue: Catalogue;
  /** Resolves once the catalogue holds every change made before the call, by any process. */
  syncCatalogue(): Promise<void>;
  /** Every stage of the pipeline, whichever process runs it, each after those that feed it. */
  readonly stages: readonly StageOutline[];
}

export interface StageOutline extends Stage {
  /** How much work it has read and put by for later. That counts as lag too. */
  heldCount?(context: Context): Promise<number>;
}
