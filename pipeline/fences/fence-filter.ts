import type { FenceFilter } from '../../schemas/fence-query.ts';
import { NO_PROFILE } from '../../schemas/records/profile.ts';
import { type Access, maySee } from '../access/access.ts';
import { Pacer } from '../concurrency/pacer.ts';
import { type Area, boxAround, boxesOverlap, isCircle } from '../geo/box.ts';
import { CircleShape } from '../geo/circle-shape.ts';
import { readArea, readPoint } from '../search/area.ts';
import { matchesFilter } from '../search/attribute-match.ts';
import { readAttributeQuery } from '../search/attribute-query.ts';
import { readTimeRange } from '../search/filters.ts';
import { hasAllTags } from '../search/tag-match.ts';
import { textTest } from '../search/text-match.ts';
import type { Context } from '../stream/context.ts';
import { metersToFence, Region } from './fence-reach.ts';
import type { LiveFence } from './live-fence.ts';

const STEPS_PER_CIRCLE = 8;
/** A polygon can have half a million vertices, so the clock is read after each. */
const STEPS_PER_OUTLINE = 256;

type Test = (fence: LiveFence) => boolean;

/** Calls `visit` with each fence that the key may see and that passes, in no order. It lets other work run meanwhile. */
export async function visitMatches(
  context: Context,
  access: Access,
  filter: FenceFilter,
  visit: (fence: LiveFence) => void,
): Promise<void> {
  const { shortlist, center, fence: area } = readArea(context, access, filter);
  const region = area && new Region(area);
  const tests = testsOf(context, access, filter);
  if (center) tests.push((fence) => fence.kind !== 'around');
  if (shortlist && !region) tests.push(reachTest(shortlist));
  const pacer = new Pacer();
  for (const fence of context.catalogue.fences(access.owner)) {
    if (pacer.isDue(fence.shape instanceof CircleShape ? STEPS_PER_CIRCLE : STEPS_PER_OUTLINE))
      await pacer.pause();
    if (!tests.every((test) => test(fence))) continue;
    const side = region?.sideOf(fence) ?? 'inside';
    if (side === 'inside' || (side === 'unsure' && (await region?.meets(fence, pacer)))) visit(fence);
  }
}

/** The filters other than an area, cheapest first. */
function testsOf({ catalogue, settings }: Context, access: Access, filter: FenceFilter): Test[] {
  const tests: Test[] = [];
  const { rule, contains, tag, vehicleId } = filter;
  if (rule) tests.push((fence) => fence.rule === rule);
  if (contains !== undefined) {
    const { latitude, longitude } = readPoint(contains, 'contains');
    tests.push((fence) => fence.shape.contains(latitude, longitude));
  }
  const properties = readAttributeQuery(filter, 'prop');
  if (properties.length > 0) tests.push((fence) => matchesFilter(fence.properties, properties));
  const holdsText = textTest(filter.q);
  if (holdsText) tests.push((fence) => holdsText(fence.id, fence.definition.name));
  if (tag) tests.push((fence) => hasAllTags(fence.definition.tags, tag));
  if (vehicleId) {
    const profiles = vehicleId.map((id) => catalogue.profileOf(id));
    const seen = profiles.map((profile) => (maySee(access, profile.owner) ? profile : NO_PROFILE));
    tests.push((fence) => vehicleId.some((id, place) => fence.appliesTo(id, seen[place])));
  }
  if (filter.from !== undefined || filter.to !== undefined) {
    const { fromMs = -Infinity, toMs = Infinity } = readTimeRange(filter, settings.timeZone);
    tests.push((fence) => fence.arming?.isArmedDuring(fromMs, toMs) ?? true);
  }
  return tests;
}

function reachTest(area: Area): Test {
  if (!isCircle(area)) return (fence) => fence.shape.touchesBox(area);
  const box = boxAround(area);
  return (fence) =>
    boxesOverlap(box, fence.shape.box) &&
    metersToFence(fence, area.latitude, area.longitude) <= area.radiusMeters;
}
