/** Reads in order, and has the next read under way while the caller works on the last. */
export class ReadAhead<Place, Page> {
  readonly #read: (place: Place) => Promise<Page>;
  #ahead: { place: Place; page: Promise<Page> } | undefined;

  constructor(read: (place: Place) => Promise<Page>) {
    this.#read = read;
  }

  /** The page at `place`, which is already on its way if `expect` was last given that place. */
  take(place: Place): Promise<Page> {
    const ahead = this.#ahead;
    this.#ahead = undefined;
    return ahead && ahead.place === place ? ahead.page : this.#read(place);
  }

  expect(place: Place): void {
    const page = this.#read(place);
    // The caller may never come to take it.
    page.catch(() => {});
    this.#ahead = { place, page };
  }
}
