import { render } from 'preact';
import { startSession } from './data/session.ts';
import { Shell } from './shell/shell.tsx';

startSession();
render(<Shell />, document.body);
