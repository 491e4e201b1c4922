import type { Destination, Fence } from '../../../schemas/fence.ts';

export interface MergedEdit {
  fence: Fence;
  /** The fields that both sides changed, each in its own way. `fence` has the user's value for these. */
  conflicts: (keyof Fence)[];
}

/**
 * Applies what the user changed to the fence as it is stored now. `opened` is the copy that the form started from, and
 * `edited` is what the user made of it.
 */
export function mergeEdit(opened: Fence, edited: Fence, stored: Fence): MergedEdit {
  const fence = { ...stored };
  const conflicts: (keyof Fence)[] = [];
  const changedByMe = (field: keyof Fence): boolean => !isSame(partOf(opened, field), partOf(edited, field));
  const fields = (Object.keys({ ...opened, ...edited }) as (keyof Fence)[]).filter(changedByMe);
  for (const field of fields) {
    const [before, mine, theirs] = [opened, edited, stored].map((version) => partOf(version, field));
    const recipients = field === 'notify' && mergeRecipients(opened.notify, edited.notify, stored.notify);
    Object.assign(fence, recipients ? { notify: recipients.length > 0 ? recipients : undefined } : mine);
    if (!recipients && field !== 'radiusMeters' && !isSame(theirs, before) && !isSame(theirs, mine))
      conflicts.push(field);
  }
  return { fence, conflicts };
}

export function isChanged(opened: Fence, edited: Fence): boolean {
  const fields = Object.keys({ ...opened, ...edited }) as (keyof Fence)[];
  return fields.some((field) => !isSame(opened[field], edited[field]));
}

/** A shape is its geometry and its radius together, or what stands in their place. */
function partOf(fence: Fence, field: keyof Fence): Partial<Fence> {
  const { geometry, radiusMeters, everywhere, around } = fence;
  return field === 'geometry' || field === 'radiusMeters'
    ? { geometry, radiusMeters, everywhere, around }
    : { [field]: fence[field] };
}

/** Each side's additions and removals both count. Undefined if the user changed a recipient that is no longer there. */
function mergeRecipients(
  opened: Destination[] = [],
  edited: Destination[] = [],
  stored: Destination[] = [],
): Destination[] | undefined {
  const without = (list: Destination[], others: Destination[]): Destination[] =>
    list.filter((one) => !others.some((other) => isSame(one, other)));
  if (isSame(opened, stored)) return edited;
  const [removed, added] = [without(opened, edited), without(edited, opened)];
  if (added.length > 0 && without(removed, stored).length > 0) return undefined;
  return [...without(stored, removed), ...without(added, stored)];
}

function isSame(a: unknown, b: unknown): boolean {
  return a === b || JSON.stringify(a) === JSON.stringify(b);
}
