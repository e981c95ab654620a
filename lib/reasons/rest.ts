// What the REST routes refuse. Those for unknown things begin as Hadoop's do, since scripts look for that.
import { type Catalog, printable, quoted, suggestion } from './wording.ts';

export const restReasons = {
  BAD_NUMBER_PARAMETER: (f: { name: string; value: string; least: number }) => ({
    message: `${f.name} must be a whole number of at least ${f.least}, not ${quoted(f.value)}.`,
  }),
  BAD_CHOICE_PARAMETER: (f: { name: string; value: string; choices: readonly string[] }) => ({
    message: `Invalid ${f.name} ${quoted(f.value)}.${suggestion(f.value, f.choices)} It should be one of ${f.choices.join(', ')}.`,
  }),
  BAD_HTTP_REQUEST: (f: { detail: string }) => ({
    message: `Cannot read the request (${printable(f.detail)}). Send a body as JSON, with Content-Type: application/json.`,
  }),
  BAD_BODY_FIELD: (f: { field: string; detail: string }) => ({
    message: `${f.field ? `The field ${quoted(f.field)}` : "The request's body"} is not valid (${printable(f.detail)}). docs/reference/rest.md shows each body.`,
  }),
  SUBMISSION_FIELD_UNSUPPORTED: (f: { field: string }) => ({
    message: `Heddle does not support ${quoted(f.field)}. Submit the application without it.`,
  }),
  RESOURCE_NOT_A_FILE_URL: (f: { url: string }) => ({
    message: `${quoted(f.url)} is not a local file: URL. Write it as file:///path/to/file, on a file system that the nodes see.`,
  }),
  STATE_NOT_SETTABLE: (f: { state: string }) => ({
    message: `Only 'KILLED' is allowed as a target state, not ${quoted(f.state)}.`,
  }),
  STANDBY_REDIRECT: (f: { url: string }) => ({
    message: `This is standby RM. The redirect url is: ${printable(f.url)}`,
  }),
  NO_SUCH_ROUTE: (f: { method: string; path: string }) => ({
    message: `Nothing answers ${f.method} ${quoted(f.path)}. docs/reference/rest.md lists the routes.`,
  }),
  NO_HTTP_TOKEN: () => ({
    message:
      'This request needs a token. Send the header "Authorization: Bearer TOKEN"; `heddle env` prints one where the cluster was started. ' +
      'user.name counts only under heddle.security.trust-user-name.',
  }),
  NOT_FOUND: (f: { kind: 'app' | 'appAttempt' | 'container'; id: string }) => ({
    message: `${f.kind} with id: ${printable(f.id)} not found`,
  }),
  NODE_NOT_FOUND: (f: { id: string }) => ({
    message: `nodeId, ${printable(f.id)}, is not found`,
  }),
} satisfies Catalog;
