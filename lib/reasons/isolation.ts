// Containers that run as their submitters, and requests that come from other sites.
import { isolationKeys as keys } from '../config/keys/isolation.ts';
import { type Catalog, printable, quoted } from './wording.ts';

const setting = keys.runsAsSubmitter.name;

export const isolationReasons = {
  ACCOUNT_IS_SHARED: () => ({
    message:
      "Containers run as this daemon's account, so any job can read and change all that the account can: other jobs' " +
      "files, logs and tokens, this node's token and, if a ResourceManager here has the same account, the cluster's " +
      `secret. Unless all who submit trust each other, set ${setting}.`,
    key: setting,
  }),
  ISOLATION_NEEDS_ROOT: () => ({
    message: `${setting} needs a NodeManager that runs as root, on Linux. Start it as root, or remove the setting.`,
    key: setting,
  }),
  CANNOT_CHANGE_USER: (f: { detail: string }) => ({
    message:
      `${setting} is set, but this node cannot run a program as another user (${printable(f.detail)}). ` +
      "Install util-linux's setpriv and GNU coreutils, and give the daemon root's usual capabilities.",
    key: setting,
  }),
  PATH_CLOSED_TO_USERS: (f: { path: string; closed: string }) => ({
    message:
      `With ${setting}, every user's containers must reach ${quoted(f.path)}, but ${quoted(f.closed)} is closed to ` +
      'other users. Move it to a place such as /opt/heddle or /var/lib/heddle, or open the way with chmod o+rX.',
    key: setting,
  }),
  PATH_OPEN_TO_USERS: (f: { path: string; open: string }) => ({
    message:
      `With ${setting}, only root may be able to change ${quoted(f.path)}, but another user can write ` +
      `${quoted(f.open)}. Give that folder to root, and run chmod go-w on it.`,
    key: setting,
  }),
  NO_UNIX_ACCOUNT: (f: { user: string }) => ({
    message:
      `This node runs containers as their submitters, and has no account ${quoted(f.user)}. ` +
      'Ask an admin to add it on every node, or submit as a user who has one.',
  }),
  SYSTEM_ACCOUNT: (f: { user: string; uid: number; leastUid: number }) => ({
    message:
      `No container runs as ${quoted(f.user)}, whose user id ${f.uid} is below ${keys.leastUserId.name} ` +
      `(${f.leastUid}). Submit as an ordinary user.`,
    key: keys.leastUserId.name,
  }),
  BANNED_ACCOUNT: (f: { user: string }) => ({
    message: `No container runs as ${quoted(f.user)}, who is in ${keys.bannedUsers.name}. Submit as another user.`,
    key: keys.bannedUsers.name,
  }),
  SHARED_FILE_UNREADABLE: (f: { path: string; user: string }) => ({
    message:
      `${quoted(f.path)} is not a regular file that the containers of ${quoted(f.user)} can read on this node. ` +
      'Check the path and its permissions, and that every node sees that file system.',
  }),
  SHARED_FILE_CHANGED: (f: { path: string }) => ({
    message: `${quoted(f.path)} no longer has the size and time that the job gave for it. Submit the job again.`,
  }),
  HOST_NOT_ALLOWED: (f: { host: string }) => ({
    message:
      `This daemon is not known as ${quoted(f.host)}. Reach it by its address or its host name, ` +
      `or add that name to ${keys.allowedHosts.name}.`,
    key: keys.allowedHosts.name,
  }),
  CROSS_SITE_REQUEST: () => ({
    message: `A page of another site may not call this daemon. If it is your proxy, add its name to ${keys.allowedHosts.name}.`,
    key: keys.allowedHosts.name,
  }),
} satisfies Catalog;
