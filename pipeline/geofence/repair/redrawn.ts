import type { Profile } from '../../../schemas/records/profile.ts';
import type { Catalogue } from '../../fences/catalogue.ts';
import { FenceScopes, nextStamp, type ScopeSearch } from '../../fences/fence-scopes.ts';
import { readFormerDrawings, wasRedrawn } from '../../fences/former-drawings.ts';
import type { LiveFence } from '../../fences/live-fence.ts';
import type { Store } from '../../ports/store.ts';

const ofCatalogue = new WeakMap<Catalogue, Redrawn>();

/** A catalogue's fences that have been drawn anew. Their former drawings are read when a backlog first needs them. */
export class Redrawn {
  readonly #catalogue: Catalogue;
  readonly #formers = new Map<LiveFence, LiveFence[] | undefined>();
  readonly #scopes = new FenceScopes();

  static of(catalogue: Catalogue): Redrawn {
    if (!ofCatalogue.has(catalogue)) ofCatalogue.set(catalogue, new Redrawn(catalogue));
    return ofCatalogue.get(catalogue) as Redrawn;
  }

  private constructor(catalogue: Catalogue) {
    this.#catalogue = catalogue;
    for (const fence of catalogue.fences()) if (wasRedrawn(fence)) this.#formers.set(fence, undefined);
    catalogue.onChange(({ before, after }) => {
      if (after && wasRedrawn(after)) this.#formers.set(after, undefined);
      if (!before) return;
      for (const former of this.#formers.get(before) ?? []) this.#scopes.remove(former);
      this.#formers.delete(before);
    });
  }

  /** The vehicle's fences that were drawn anew after a time, each with its former drawings. */
  async since(
    store: Store,
    timeMs: number,
    vehicleId: string,
    profile: Profile,
  ): Promise<Map<LiveFence, LiveFence[]>> {
    const fences = [...this.#formers.keys()].filter(
      (fence) => fence.drawnAtMs > timeMs && fence.appliesTo(vehicleId, profile),
    );
    const isUnread = (fence: LiveFence): boolean => this.#formers.has(fence) && !this.#formers.get(fence);
    const unread = fences.filter(isUnread);
    for (const [place, formers] of (await readFormerDrawings(store, unread)).entries()) {
      // It may have been edited meanwhile, or read for another vehicle.
      if (!isUnread(unread[place])) continue;
      this.#formers.set(unread[place], formers);
      for (const former of formers) this.#scopes.add(former);
    }
    return new Map(fences.map((fence) => [fence, this.#formers.get(fence) ?? []]));
  }

  /** Searches the catalogue with these former drawings in the place of their present versions. */
  scopesWith(drawings: ReadonlyMap<LiveFence, LiveFence>): ScopeSearch {
    const formers = new Set(drawings.values());
    const [present, former] = [this.#catalogue.scopes, this.#scopes];
    const join = (ofPresent: Iterable<LiveFence>, ofFormer: Iterable<LiveFence>): LiveFence[] => [
      ...[...ofPresent].filter((fence) => !drawings.has(fence)),
      ...[...ofFormer].filter((fence) => formers.has(fence)),
    ];
    const search = {
      found: [] as LiveFence[],
      stamp: 0,
      lookUp(...query: Parameters<ScopeSearch['lookUp']>): number {
        const foundIn = (scopes: ScopeSearch): LiveFence[] => scopes.found.slice(0, scopes.lookUp(...query));
        search.found = join(foundIn(present), foundIn(former));
        search.stamp = nextStamp();
        for (const fence of search.found) fence.stamp = search.stamp;
        return search.found.length;
      },
      near: (...query: Parameters<ScopeSearch['near']>): LiveFence[] =>
        join(present.near(...query), former.near(...query)),
    };
    return search;
  }
}
