import type { Profile } from '../../../../schemas/records/profile.ts';
import { hasAllTags } from '../../../search/tag-match.ts';
import { Names } from './names.ts';
import { OWNER, type RowSource, TAGS, VEHICLE } from './rows.ts';
import type { HistoryStorage } from './storage.ts';

export interface NumberedProfile {
  owner: number;
  tags: number;
}

/** The names behind the columns that say whom a row is about. */
export class Subjects {
  readonly vehicles: Names;
  readonly owners: Names;
  readonly #tagLists: Names;

  constructor(storage: HistoryStorage) {
    this.vehicles = new Names(storage, 'vehicles');
    this.owners = new Names(storage, 'owners');
    this.#tagLists = new Names(storage, 'tags');
  }

  numberProfile({ owner, tags }: Profile): NumberedProfile {
    return { owner: this.owners.numberOf(owner), tags: this.#tagLists.numberOf(JSON.stringify(tags)) };
  }

  vehicleOf(source: RowSource, row: number): string {
    return this.vehicles.nameOf(source.value(row, VEHICLE));
  }

  ownerOf(source: RowSource, row: number): string {
    return this.owners.nameOf(source.value(row, OWNER));
  }

  profileOf(source: RowSource, row: number): Profile {
    return {
      owner: this.ownerOf(source, row),
      tags: JSON.parse(this.#tagLists.nameOf(source.value(row, TAGS))),
    };
  }

  /** Gives the test of whether the list of tags with some number has all of these. */
  tagTest(tags: readonly string[]): (listNumber: number) => boolean {
    const answers: boolean[] = [];
    return (number) => {
      answers[number] ??= hasAllTags(JSON.parse(this.#tagLists.nameOf(number)), tags);
      return answers[number];
    };
  }

  save(): void {
    for (const names of [this.vehicles, this.owners, this.#tagLists]) names.save();
  }
}
