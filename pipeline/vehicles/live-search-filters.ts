import type { VehicleQuery } from '../../schemas/live-vehicle.ts';
import type { Catalogue } from '../fences/catalogue.ts';
import { isCircle } from '../geo/box.ts';
import type { Accept } from '../ports/cells.ts';
import type { SearchArea } from '../search/area.ts';
import { hasAttributes } from '../search/attribute-match.ts';
import { namedFilters } from '../search/filters.ts';
import { ageMs, isPlaced, keepsAttributes, type SearchedVehicle } from './last-position.ts';
import { hasTags } from './live-search-registered.ts';

const REMEMBERED_VERDICTS = 64;

export function passesAll(catalogue: Catalogue, positionTests: Accept[], tags: readonly string[]): Accept {
  const tests = [...positionTests];
  if (tags.length > 0) tests.push((vehicle) => hasTags(catalogue, vehicle.vehicleId, tags));
  return tests.length === 1 ? tests[0] : (vehicle) => tests.every((test) => test(vehicle));
}

/** The filters that only a vehicle that has reported can pass, cheapest first. */
export function positionTests(catalogue: Catalogue, query: VehicleQuery, area: SearchArea): Accept[] {
  const tests: Accept[] = [];
  const { maxAgeSeconds } = query;
  const nowMs = Date.now();
  if (maxAgeSeconds !== undefined) tests.push((vehicle) => ageMs(vehicle, nowMs) <= maxAgeSeconds * 1000);
  const attributes = namedFilters(query, 'attr');
  if (attributes.size > 0) {
    const hasThem = attributesTest(attributes);
    tests.push((vehicle) => hasThem(vehicle) && keepsAttributes(catalogue, vehicle));
  }
  // A radius is already the bound of the search outward.
  if (area.shortlist && !isCircle(area.shortlist))
    tests.push((vehicle) => isPlaced(vehicle) && area.contains(vehicle.latitude, vehicle.longitude));
  return tests;
}

/** Vehicles that say the same share one object, so a few verdicts often serve a whole fleet. */
function attributesTest(wanted: ReadonlyMap<string, string>): Accept {
  const verdicts = new Map<SearchedVehicle['attributes'], boolean>();
  let lastRefused: SearchedVehicle['attributes'];
  return ({ attributes }) => {
    if (attributes === lastRefused) return false;
    const known = verdicts.get(attributes);
    if (known === false) lastRefused = attributes;
    if (known !== undefined) return known;
    const verdict = hasAttributes(attributes, wanted);
    if (verdicts.size < REMEMBERED_VERDICTS) verdicts.set(attributes, verdict);
    return verdict;
  };
}
