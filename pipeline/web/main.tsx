import '@fontsource-variable/inter/index.css';
import 'maplibre-gl/dist/maplibre-gl.css';
import './styles/theme.css';
import './styles/layout.css';
import './styles/controls.css';
import './styles/panels.css';
import './styles/timeline.css';
import './styles/lists.css';
import './styles/map.css';
import { type JSX, render } from 'preact';
import { SignIn } from './parts/sign-in.tsx';
import { Workspace } from './parts/workspace.tsx';
import { resumeSession, session } from './state/session.ts';

function App(): JSX.Element {
  return session.value ? <Workspace start={session.value} /> : <SignIn />;
}

void resumeSession();
render(<App />, document.body);
