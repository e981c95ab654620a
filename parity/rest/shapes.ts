// A reply with its values taken out.

/** Each field's type, by its path. The status counts as a field, so that a route without a body has a shape too. */
export type Shape = Record<string, string>;

export interface Reply {
  status: number;
  text: string;
}

export interface Difference {
  route: string;
  path: string;
  hadoop: string | undefined;
  heddle: string | undefined;
}

/** JSON.parse reads 100.0 as an integer, and typed clients do not. */
const markFloats = (json: string) =>
  json.replace(/"(?:[^"\\]|\\.)*"|-?\d+[.eE][\d.eE+-]*/g, (token) => (token.startsWith('"') ? token : '0.5'));

function typeOf(value: unknown): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'array';
  if (typeof value === 'number') return Number.isInteger(value) ? 'integer' : 'float';
  return typeof value === 'object' && 'vCores' in value ? 'Resource' : typeof value;
}

export function shapeOf({ status, text }: Reply): Shape {
  const types = new Map<string, Set<string>>([['(status)', new Set([String(status)])]]);
  const visit = (value: unknown, path: string) => {
    const type = typeOf(value);
    if (path) types.set(path, (types.get(path) ?? new Set<string>()).add(type));
    if (typeof value !== 'object' || value === null) return;
    // A route has up to hundreds of these, so their fields are listed once.
    const parent = type === 'Resource' ? type : path;
    for (const [name, field] of Object.entries(value))
      visit(field, Array.isArray(value) ? `${parent}[]` : `${parent}${parent && '.'}${name}`);
  };
  if (/^\s*[{[]/.test(text)) visit(JSON.parse(markFloats(text)), '');
  else visit(text || null, '(body)');
  return Object.fromEntries([...types].map(([path, seen]) => [path, [...seen].sort().join('|')]).sort());
}

/** Whatever reads a float reads an integer. */
const agree = (hadoop: string | undefined, heddle: string | undefined) =>
  hadoop === heddle || (hadoop === 'float' && (heddle === 'integer' || heddle === 'float|integer'));

export function differencesOf(route: string, hadoop: Shape, heddle: Shape): Difference[] {
  const paths = [...new Set([...Object.keys(hadoop), ...Object.keys(heddle)])].sort();
  return paths
    .map((path) => ({ route, path, hadoop: hadoop[path], heddle: heddle[path] }))
    .filter((field) => !agree(field.hadoop, field.heddle));
}

export const formatDifference = ({ route, path, hadoop = 'absent', heddle = 'absent' }: Difference): string =>
  `${route}: ${path}: ${hadoop} in Hadoop, ${heddle} in Heddle`;
