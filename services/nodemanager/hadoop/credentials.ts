import { readTokenFile, writeTokenFile } from '../../../lib/hadoop/token-file.ts';
import { withMasterToken } from '../../../lib/hadoop/tokens.ts';
import { type ContainerStart, LaunchSpec } from '../../../lib/protocol/messages.ts';

/** Makes the launch's credentials the whole of its token file. An AppMaster's gains its attempt's token. */
export function withTokenFile(start: ContainerStart): ContainerStart {
  const spec = start.spec ?? LaunchSpec.create();
  const sent = spec.hadoop?.credentials ?? new Uint8Array();
  const token = start.grant?.isAppMaster ? spec.literalEnvironment.HEDDLE_TOKEN : undefined;
  // Hadoop's libraries refuse a file of no bytes.
  const whole = sent.length > 0 ? sent : writeTokenFile(readTokenFile(sent));
  return { ...start, spec: { ...spec, hadoop: { credentials: token ? withMasterToken(sent, token) : whole } } };
}
