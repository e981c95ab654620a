// The dashboard, and the routes that feed it.
import { type Catalog, quoted, suggestion } from './wording.ts';

export const dashboardReasons = {
  BAD_API_INPUT: (f: { field: string; expected: string }) => ({
    message: `${f.field === '' ? 'The body' : quoted(f.field)} must be ${f.expected}.`,
  }),
  NOTHING_AT_PATH: (f: { method: string; path: string; known: string[] }) => ({
    message:
      `Nothing answers ${f.method} ${quoted(f.path)}.${suggestion(f.path, f.known)} ` +
      "The dashboard is at /cluster, YARN's REST API under /ws/v1/cluster, and Heddle's own under /ws/v1/heddle.",
  }),
  DASHBOARD_NOT_BUILT: (f: { directory: string }) => ({
    message: `The dashboard's files are not in ${f.directory}. Run \`npm run build\` where Heddle is installed.`,
  }),
} satisfies Catalog;
