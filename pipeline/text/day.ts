/** A day of UTC. A local day can be shorter or longer. */
export const DAY_MS = 86_400_000;
