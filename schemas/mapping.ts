/** Says where in a user's own record each of our fields is found. */
export type Mapping = Record<string, unknown>;
