import { fileURLToPath } from 'node:url';

/** Where the build puts the dashboard's page. This file is as deep as the bundle, so the path holds for both. */
export const PAGE_DIRECTORY = fileURLToPath(new URL('../dist/web/', import.meta.url));
