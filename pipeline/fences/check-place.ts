import type { Fence } from '../../schemas/fence.ts';
import { LIMITS } from '../../schemas/limits.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { RULE_SETTINGS, type RuleSetting } from '../../schemas/rules.ts';

const PLACES = ['geometry', 'everywhere', 'around'] as const;
const SINGLE_VEHICLE_RULES = (Object.keys(RULE_SETTINGS) as RuleSetting[]).filter(
  (setting) => setting !== 'dwellSeconds',
);

/** Refuses a fence that does not say in just one way where it applies, or has a setting that means nothing there. */
export function checkPlace(fence: Fence): void {
  const [place, second] = PLACES.filter((field) => fence[field] !== undefined);
  if (!place) {
    const others = 'A fence with no fixed place takes everywhere: true, or around';
    throw invalid('geometry', `is missing: give a GeoJSON Polygon, or a Point with radiusMeters. ${others}`);
  }
  if (second) throw invalid(second, `stands in place of ${place}: give only one of them`);
  checkRadius(fence);
  if (fence.maxAgeSeconds !== undefined && place !== 'around')
    throw invalid('maxAgeSeconds', 'is only for a fence with around');
  const unfit = fence.around && SINGLE_VEHICLE_RULES.find((setting) => (fence[setting] ?? false) !== false);
  if (unfit)
    throw invalid(unfit, 'is about one vehicle, and around is about two: set it on a fence of its own');
  if (fence.crossings && place === 'everywhere')
    throw invalid('crossings', 'needs a geometry to cross: leave it out of a fence with everywhere');
  if (fence.rule === 'keep-in' && place === 'everywhere')
    throw invalid(
      'rule',
      'cannot be keep-in with everywhere, which no vehicle can leave: use watch or keep-out',
    );
}

function checkRadius({ geometry, around, radiusMeters }: Fence): void {
  const needsRadius = around !== undefined || (geometry !== undefined && !geometry.type.endsWith('Polygon'));
  if (radiusMeters === undefined) {
    if (!needsRadius) return;
    const subject = geometry ? `a ${geometry.type}` : 'around';
    throw invalid('radiusMeters', `is missing: ${subject} encloses nothing without it`);
  }
  if (!needsRadius) {
    const subject = geometry ? 'a polygon' : 'a fence with everywhere';
    throw invalid(
      'radiusMeters',
      `is only for a Point or a LineString, or with around: leave it out of ${subject}`,
    );
  }
  if (around && radiusMeters > LIMITS.aroundRadiusMeters)
    throw invalid(
      'radiusMeters',
      `must be at most ${LIMITS.aroundRadiusMeters} with around, but is ${radiusMeters}`,
    );
}

function invalid(field: string, fault: string): Refusal {
  return new Refusal('invalid', `${field} ${fault}`, field);
}
