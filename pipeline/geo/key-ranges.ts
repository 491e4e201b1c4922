/** Both ends are included. */
export interface KeyRange {
  from: number;
  to: number;
}

/** More ranges than this cost more to ask for than they save in reading. */
export const MAX_RANGES = 1024;

/**
 * Builds a limited number of key ranges. The caller goes through all keys in order, and keeps or skips each
 * stretch. If that makes too many ranges, those with the cheapest gaps between them are joined.
 */
export class RangeBuilder {
  private readonly ranges: KeyRange[] = [];
  /** For each range, the cost of reading the gap before it. */
  private readonly gapCosts: number[] = [];
  private skippedCost = 0;

  keep(from: number, to: number): void {
    const { ranges } = this;
    if (ranges.length > 0 && ranges[ranges.length - 1].to === from - 1) {
      ranges[ranges.length - 1].to = to;
    } else {
      ranges.push({ from, to });
      this.gapCosts.push(this.skippedCost);
      this.skippedCost = 0;
    }
  }

  skip(cost: number): void {
    this.skippedCost += cost;
  }

  /** Returns at most `maxRanges` ranges, leaving open only the gaps that would cost the most to read. */
  finish(maxRanges: number): KeyRange[] {
    const { ranges, gapCosts } = this;
    if (ranges.length <= maxRanges) return ranges;
    gapCosts[0] = Infinity;
    const highestCosts = [Infinity];
    for (let i = 1; i < gapCosts.length; i++) {
      let at = highestCosts.length;
      for (; highestCosts[at - 1] < gapCosts[i]; at--)
        if (at < maxRanges) highestCosts[at] = highestCosts[at - 1];
      if (at < maxRanges) highestCosts[at] = gapCosts[i];
    }
    const least = highestCosts[maxRanges - 1];
    let tiesLeftOpen = maxRanges - highestCosts.indexOf(least);

    const joined: KeyRange[] = [];
    for (let i = 0; i < ranges.length; i++) {
      if (gapCosts[i] > least || (gapCosts[i] === least && tiesLeftOpen-- > 0)) joined.push(ranges[i]);
      else joined[joined.length - 1].to = ranges[i].to;
    }
    return joined;
  }
}
