// A Java client rebuilds an exception from its class name, and decides by that alone whether to try again.
import type { Reason } from '../protocol/messages.ts';
import { type Cause, HeddleError, type ReasonCode, reasonOf } from '../reasons/reasons.ts';
import type { ErrorDetail } from './generated/hadoop/v1/ipc.ts';

const YARN = 'org.apache.hadoop.yarn.exceptions';
const IPC = 'org.apache.hadoop.ipc';
const SECURITY = 'org.apache.hadoop.security';

// java.io.IOException is never sent: clients retry it for 15 minutes, which looks like a hang.
const PACKAGES = {
  YarnException: YARN,
  ApplicationNotFoundException: YARN,
  ApplicationAttemptNotFoundException: YARN,
  ApplicationMasterNotRegisteredException: YARN,
  ContainerNotFoundException: YARN,
  InvalidApplicationMasterRequestException: YARN,
  InvalidLabelResourceRequestException: YARN,
  InvalidResourceRequestException: YARN,
  NMNotYetReadyException: YARN,
  AccessControlException: SECURITY,
  SecretManager$InvalidToken: `${SECURITY}.token`,
  RetriableException: IPC,
  StandbyException: IPC,
  RpcServerException: IPC,
  RpcNoSuchMethodException: IPC,
  RpcNoSuchProtocolException: IPC,
  RPC$VersionMismatch: IPC,
};

type JavaClass = keyof typeof PACKAGES;

const CODES: Partial<Record<JavaClass, readonly ReasonCode[]>> = {
  ApplicationNotFoundException: ['UNKNOWN_APPLICATION'],
  ApplicationAttemptNotFoundException: ['UNKNOWN_ATTEMPT', 'ATTEMPT_OVER'],
  ApplicationMasterNotRegisteredException: ['MASTER_NOT_REGISTERED'],
  InvalidApplicationMasterRequestException: ['MASTER_REGISTERED_TWICE', 'BAD_RESPONSE_ID'],
  ContainerNotFoundException: ['UNKNOWN_CONTAINER'],
  InvalidLabelResourceRequestException: [
    'UNKNOWN_LABEL',
    'NO_LABEL_ACCESS',
    'ZERO_CEILING',
    'EXPRESSION_SYNTAX',
    'EXPRESSION_TOO_COMPLEX',
    'EXPRESSION_NEVER_MATCHES',
  ],
  InvalidResourceRequestException: ['OVER_MAXIMUM_ALLOCATION', 'LARGER_THAN_ANY_NODE', 'UNKNOWN_RESOURCE_TYPE'],
  AccessControlException: [
    'NO_TOKEN',
    'ROLE_DENIED',
    'QUEUE_DENIED',
    'NOT_OWNER',
    'WRONG_SUBJECT',
    'BAD_USER_NAME',
    'IPC_AUTHENTICATION_UNSUPPORTED',
    'IPC_NAME_NOT_TRUSTED',
    'IPC_TOKEN_NEEDED',
  ],
  SecretManager$InvalidToken: ['BAD_TOKEN', 'TOKEN_EXPIRED', 'TOKEN_REVOKED', 'KEY_RETIRED'],
  StandbyException: ['STANDBY', 'LEADERSHIP_LOST'],
  RpcServerException: ['IPC_MALFORMED'],
  RpcNoSuchMethodException: ['IPC_UNKNOWN_METHOD'],
  RpcNoSuchProtocolException: ['IPC_UNKNOWN_PROTOCOL'],
  RPC$VersionMismatch: ['IPC_VERSION_UNSUPPORTED', 'IPC_PROTOCOL_VERSION', 'NOT_HADOOP_IPC'],
};

const DETAILS: Partial<Record<JavaClass, ErrorDetail>> = {
  RpcNoSuchMethodException: 'ERROR_NO_SUCH_METHOD',
  RpcNoSuchProtocolException: 'ERROR_NO_SUCH_PROTOCOL',
  RPC$VersionMismatch: 'ERROR_PROTOCOL_VERSION',
};

const FATAL_DETAILS: Partial<Record<JavaClass, ErrorDetail>> = {
  AccessControlException: 'FATAL_UNAUTHORIZED',
  SecretManager$InvalidToken: 'FATAL_UNAUTHORIZED',
  RPC$VersionMismatch: 'FATAL_IPC_VERSION',
};

const CLASS_OF_CODE = new Map<string, JavaClass>(
  Object.entries(CODES).flatMap(([name, codes]) => codes.map((code) => [code, name as JavaClass] as const)),
);

/** For a refusal whose class depends on the method, and not only on the code. */
export class HadoopException extends HeddleError {
  constructor(
    readonly javaClass: JavaClass,
    cause: Cause | Reason,
  ) {
    super(cause);
  }
}

export function exceptionOf(error: unknown, isFatal = false) {
  const { code, message, retryable } = reasonOf(error);
  const usual = CLASS_OF_CODE.get(code) ?? (retryable ? 'RetriableException' : 'YarnException');
  const name = error instanceof HadoopException ? error.javaClass : usual;
  const detail = isFatal ? (FATAL_DETAILS[name] ?? 'FATAL_REQUEST') : (DETAILS[name] ?? 'ERROR_APPLICATION');
  return { className: `${PACKAGES[name]}.${name}`, message, detail };
}
