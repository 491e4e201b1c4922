import type { Fence } from '../../../schemas/fence.ts';
import { Arming } from '../../fences/schedule.ts';
import { moment } from './figures.ts';

/** Why a fence raises nothing at present, or undefined if it is armed. */
export function whyDisarmed(fence: Fence, nowMs = Date.now()): { state: string; detail: string } | undefined {
  const { startsAt, endsAt } = fence;
  if (endsAt && Date.parse(endsAt) <= nowMs) return { state: 'has ended', detail: `Ended ${moment(endsAt)}` };
  if (startsAt && Date.parse(startsAt) > nowMs)
    return { state: 'has not started', detail: `Starts ${moment(startsAt)}` };
  const arming = new Arming(fence);
  const { isArmed, toMs } = arming.spanAt(nowMs);
  if (isArmed) return undefined;
  const isArmedAgain = Number.isFinite(toMs) && arming.spanAt(toMs).isArmed;
  const detail = isArmedAgain
    ? `Next armed ${moment(new Date(toMs).toISOString())}`
    : 'It ends before it is armed again';
  return { state: 'is outside its schedule', detail };
}
