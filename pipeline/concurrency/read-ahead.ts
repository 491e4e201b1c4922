/** Prefetches: starts to read the next page while the caller works on the current one. */
export class ReadAhead<Place, Page> {
  readonly #read: (place: Place) => Promise<Page>;
  #ahead: { place: Place; page: Promise<Page> } | undefined;

  constructor(read: (place: Place) => Promise<Page>) {
    this.#read = read;
  }

  /** Returns the page at `place`. If the last call of `expect` named that place, its read is reused. */
  take(place: Place): Promise<Page> {
    const ahead = this.#ahead;
    this.#ahead = undefined;
    return ahead && ahead.place === place ? ahead.page : this.#read(place);
  }

  expect(place: Place): void {
    const page = this.#read(place);
    // The caller may never take this page, so a failed read must not become an unhandled rejection.
    page.catch(() => {});
    this.#ahead = { place, page };
  }
}
