/** The owner of whatever an admin made, and of vehicles that were given to nobody. */
export const NO_OWNER = '';

/** Joins ids into one key. No id holds a control character, so joined keys never collide. */
export const KEY_SEPARATOR = '\u001f';
