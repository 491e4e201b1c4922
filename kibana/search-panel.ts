import { type Panel, shownTitle } from './dashboard.ts';
import { timeFieldOf, type ViewName, viewReference } from './data-views.ts';
import { EMPTY_QUERY, type SavedObject, savedObject } from './saved-object.ts';

const INDEX_REFERENCE = 'kibanaSavedObjectMeta.searchSourceJSON.index';

/** A list of documents, newest first. */
export function latest(title: string, view: ViewName, columns: string[]): Panel {
  const searchSourceJSON = JSON.stringify({ query: EMPTY_QUERY, filter: [], indexRefName: INDEX_REFERENCE });
  const build = (prefix: string, id: string): SavedObject => {
    const attributes = {
      title: shownTitle(prefix, title),
      description: '',
      columns,
      sort: [[timeFieldOf(view), 'desc']],
      kibanaSavedObjectMeta: { searchSourceJSON },
    };
    return savedObject('search', id, attributes, [viewReference(prefix, view, INDEX_REFERENCE)]);
  };
  return { title, build };
}
