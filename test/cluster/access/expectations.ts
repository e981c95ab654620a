// Who should get through to each method and route. It is written from the manual, and imports nothing of the product.
// The application in every request is `owner`'s, and its lists name `viewer` and `modifier`.

const ADMINS = ['admin', 'listedAdmin'];
const VIEWERS = [...ADMINS, 'queueAdmin', 'owner', 'viewer'];
const MODIFIERS = [...ADMINS, 'queueAdmin', 'owner', 'modifier'];
const PEOPLE = [...VIEWERS, 'modifier', 'other'];
const READERS = [...PEOPLE, 'monitor'];
export const EVERYONE = [...READERS, 'nobody', 'node', 'master', 'task'];

/** `names` are split at commas and line ends. */
const open = (parties, names, prefix = '') =>
  names
    .trim()
    .split(/\s*[,\n]\s*/)
    .map((name) => [name.replace(' ', ` ${prefix}`), parties]);

const STANDARD = [
  ...open(EVERYONE, 'Health/Check, Health/Watch, ServerReflection/ServerReflectionInfo'),
  ...open(READERS, 'Metrics/GetMetrics'),
];

/** A method that is not listed for a daemon must not be served by it. */
export const METHODS = {
  node: new Map([
    ...STANDARD,
    ...open(READERS, 'NodeManager/GetNode'),
    ...open(VIEWERS, 'NodeManager/ReadLogs'),
    ...open(['master'], 'NodeManager/StartContainers, NodeManager/StopContainers, NodeManager/GetContainerStatus'),
    ...open(['master'], 'NodeManager/Launch'),
    ...open(['task'], 'Shuffle/FetchMapOutputs'),
    ...open(['admin'], 'NodeManager/ChangeFaults'),
  ]),
  resourceManager: new Map([
    ...STANDARD,
    ...open(
      READERS,
      `Applications/GetApplication, Applications/ListApplications, Applications/Watch
      Applications/ListContainers, Applications/GetContainer, Applications/ListEvents
      Cluster/GetCluster, Cluster/ListNodes, Cluster/ListQueues, Cluster/ListNodeAttributes
      Overview/GetSummary, Overview/GetLayout, Overview/GetNodeDetail, Overview/GetQueueHistory
      Overview/SearchApplications`,
    ),
    ...open(PEOPLE, 'Applications/NewApplication, Applications/Submit, Files/Upload'),
    ...open(VIEWERS, 'Applications/GetSubmission, Applications/ReadLogs'),
    ...open(
      MODIFIERS,
      'Applications/Kill, Applications/Change, Applications/FailAttempt, Applications/SignalContainer',
    ),
    ...open(
      ADMINS,
      `Admin/RefreshQueues, Admin/RefreshNodes, Admin/RefreshAdminAcls, Admin/RefreshMaximumPriority
      Admin/AddLabels, Admin/RemoveLabels, Admin/ReplaceLabelsOnNodes
      Admin/UpdateNodeResource, Admin/ChangeNodeAttributes, Admin/ChangeFaults`,
    ),
    ...open(['node'], 'ResourceTracker/Heartbeat, Files/Fetch, Callers/Identify, Callers/CheckViewer'),
    ...open(['master'], 'Allocator/Allocate'),
    ...open(['task'], 'Outputs/WatchOutputs'),
    // Keys are retired before any is rotated, so that the parties' tokens stay good.
    ...open(['admin'], 'Backups/Take, Tokens/Issue, Tokens/List, Tokens/Revoke, Tokens/RetireKeys, Tokens/RotateKey'),
  ]),
};

const [YARN, HEDDLE, NODE] = ['/ws/v1/cluster', '/ws/v1/heddle', '/ws/v1/node'];

/** HEAD goes as GET does. */
export const ROUTES = {
  node: new Map([
    ...open(EVERYONE, 'GET /health'),
    ...open(READERS, `GET /metrics, GET ${NODE}`),
    ...open(READERS, 'GET /info, GET /apps, GET /apps/:id, GET /containers, GET /containers/:id', NODE),
    ...open(VIEWERS, 'GET /containers/:id/logs, GET /containers/:id/logs/:file, GET /containerlogs/:id/:file', NODE),
    ...open(VIEWERS, 'GET /node/containerlogs/:id/:user/:file?'),
  ]),
  resourceManager: new Map([
    ...open(
      EVERYONE,
      `GET /health, GET /, GET /cluster, GET /cluster/*, GET /static/*, GET /cluster/appattempt/:id
      GET /cluster/container/:id, GET /proxy/:id, GET /proxy/:id/*, GET /proxy/redirect/:id`,
    ),
    ...open(READERS, `GET /metrics, GET ${YARN}`),
    ...open(
      READERS,
      `GET /info, GET /metrics, GET /userinfo, GET /scheduler, GET /nodes, GET /nodes/:node, GET /appstatistics
      GET /get-node-labels, GET /get-rm-node-labels, GET /get-node-to-labels, GET /label-mappings
      GET /nodes/:node/get-labels, GET /apps, GET /apps/:app, GET /apps/:app/state, GET /apps/:app/queue
      GET /apps/:app/priority, GET /apps/:app/timeouts, GET /apps/:app/timeouts/:type
      GET /apps/:app/appattempts, GET /apps/:app/appattempts/:attempt
      GET /apps/:app/appattempts/:attempt/containers, GET /apps/:app/appattempts/:attempt/containers/:container`,
      YARN,
    ),
    ...open(PEOPLE, 'POST /apps/new-application, POST /apps', YARN),
    ...open(
      MODIFIERS,
      `PUT /apps/:app/state, PUT /apps/:app/queue, PUT /apps/:app/priority, PUT /apps/:app/timeout
      POST /containers/:container/signal/:command`,
      YARN,
    ),
    ...open(
      ADMINS,
      `POST /add-node-labels, POST /remove-node-labels, POST /replace-node-to-labels
      POST /nodes/:node/replace-labels, POST /nodes/:node/resource`,
      YARN,
    ),
    ...open(
      READERS,
      `GET /whoami, GET /summary, GET /layout, GET /queues, GET /history, GET /storage, GET /nodes/:id, GET /live
      GET /apps, GET /apps/:id, GET /apps/:id/reasons, GET /apps/:id/events, GET /apps/:id/containers
      GET /containers/:id`,
      HEDDLE,
    ),
    ...open(PEOPLE, 'POST /jobs', HEDDLE),
    ...open(VIEWERS, 'GET /containers/:id/logs, GET /containers/:id/logs/:file', HEDDLE),
    ...open(MODIFIERS, 'POST /apps/:id/kill', HEDDLE),
    ...open(ADMINS, 'POST /nodes/:id/faults, DELETE /nodes/:id/faults', HEDDLE),
  ]),
};

/** A standby checks no token, so it may have nothing but its state and the way to the leader. */
export const STANDBY_PATHS = [YARN, `${YARN}/info`, '/*'];
