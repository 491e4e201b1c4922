import { NO_OWNER } from '../keys.ts';

/** Whose a vehicle was, and how it was tagged, when a position or alert was made. */
export interface Profile {
  readonly owner: string;
  readonly tags: readonly string[];
  /** No fence applies to it. Only the catalogue says so: stored records do not. */
  readonly isRetired?: boolean;
}

export const NO_PROFILE: Profile = { owner: NO_OWNER, tags: [] };

/** Adds a profile to a record as users see it, where an empty owner or list is left out. */
export function showProfile(record: { owner?: string; tags?: string[] }, profile: Profile): void {
  if (profile.owner !== NO_OWNER) record.owner = profile.owner;
  if (profile.tags.length > 0) record.tags = [...profile.tags];
}
