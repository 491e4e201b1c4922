import './follow.css';
import '../state/theme.ts';
import { render } from 'preact';
import { FollowPage } from './follow-page.tsx';
import { watchLink } from './link-state.ts';

// Another link that is opened in this tab changes only the fragment.
addEventListener('hashchange', () => location.reload());
watchLink(location.hash.slice(1));
render(<FollowPage />, document.body);
