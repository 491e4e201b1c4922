import type { VehicleQuery } from '../../schemas/live-vehicle.ts';
import type { Catalogue } from '../fences/catalogue.ts';
import { isCircle } from '../geo/box.ts';
import type { Accept } from '../ports/cells.ts';
import type { SearchArea } from '../search/area.ts';
import { type AttributeFilter, matchesFilter } from '../search/attribute-match.ts';
import { readAttributeQuery } from '../search/attribute-query.ts';
import { hasAllTags } from '../search/tag-match.ts';
import { textTest } from '../search/text-match.ts';
import { ageMs, isPlaced, keepsAttributes, type SearchedVehicle } from './last-position.ts';

const REMEMBERED_VERDICTS = 64;

export type IdTest = (vehicleId: string) => boolean;

export function passesAll(positionTests: Accept[], passesId: IdTest | undefined): Accept {
  const tests = [...positionTests];
  if (passesId) tests.push(({ vehicleId }) => passesId(vehicleId));
  return tests.length === 1 ? tests[0] : (vehicle) => tests.every((test) => test(vehicle));
}

/** The filters that need only a vehicle's id and registration. Undefined if every vehicle passes. */
export function idTest(
  catalogue: Catalogue,
  { q, vehicleId, tag, retired = false }: VehicleQuery,
): IdTest | undefined {
  const tests: IdTest[] = [];
  const { retiredVehicles } = catalogue;
  if (retired || retiredVehicles.size > 0) tests.push((id) => retiredVehicles.has(id) === retired);
  const listed = vehicleId && new Set(vehicleId);
  if (listed) tests.push((id) => listed.has(id));
  if (tag) tests.push((id) => hasAllTags(catalogue.profileOf(id).tags, tag));
  const holdsText = textTest(q);
  if (holdsText) tests.push((id) => holdsText(id, catalogue.registration(id)?.name));
  return tests.length > 0 ? (id) => tests.every((test) => test(id)) : undefined;
}

/** The filters that only a vehicle that has reported can pass, cheapest first. */
export function positionTests(catalogue: Catalogue, query: VehicleQuery, area: SearchArea): Accept[] {
  const tests: Accept[] = [];
  const { maxAgeSeconds } = query;
  const nowMs = Date.now();
  if (maxAgeSeconds !== undefined) tests.push((vehicle) => ageMs(vehicle, nowMs) <= maxAgeSeconds * 1000);
  const attributes = readAttributeQuery(query, 'attr');
  if (attributes.length > 0) {
    const hasThem = attributesTest(attributes);
    tests.push((vehicle) => hasThem(vehicle) && keepsAttributes(catalogue, vehicle));
  }
  // A radius is already the bound of the search outward.
  if (area.shortlist && !isCircle(area.shortlist))
    tests.push((vehicle) => isPlaced(vehicle) && area.contains(vehicle.latitude, vehicle.longitude));
  return tests;
}

/** Vehicles that say the same share one object, so a few verdicts often serve a whole fleet. */
function attributesTest(wanted: AttributeFilter): Accept {
  const verdicts = new Map<SearchedVehicle['attributes'], boolean>();
  let lastRefused: SearchedVehicle['attributes'];
  return ({ attributes }) => {
    if (attributes === lastRefused) return false;
    const known = verdicts.get(attributes);
    if (known === false) lastRefused = attributes;
    if (known !== undefined) return known;
    const verdict = matchesFilter(attributes, wanted);
    if (verdicts.size < REMEMBERED_VERDICTS) verdicts.set(attributes, verdict);
    return verdict;
  };
}
