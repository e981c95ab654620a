// Joins the generated service definitions to grpc-js.

import type { ChannelOptions, MethodDefinition } from '@grpc/grpc-js';
import { MOST_MESSAGE_BYTES } from '../protocol/limits.ts';

interface Codec<Message> {
  encode(message: Message): { finish(): Uint8Array };
  decode(bytes: Uint8Array): Message;
  create(base?: never): Message;
}

export interface Method {
  name: string;
  requestType: Codec<unknown>;
  responseType: Codec<unknown>;
  requestStream: boolean;
  responseStream: boolean;
}

export interface Service {
  name: string;
  fullName: string;
  methods: Record<string, Method>;
}

export type RequestOf<M extends Method> = ReturnType<M['requestType']['decode']>;
export type ResponseOf<M extends Method> = ReturnType<M['responseType']['decode']>;
export type BodyOf<F> = F extends { messages: { body?: infer Body }[] } ? NonNullable<Body> : never;

export const REASON_TRAILER = 'heddle-reason-bin';

export const TRANSPORT_OPTIONS: ChannelOptions = {
  'grpc.max_receive_message_length': MOST_MESSAGE_BYTES,
  // Without pings, a frozen peer goes unnoticed for good.
  'grpc.keepalive_time_ms': 5000,
  'grpc.keepalive_timeout_ms': 5000,
  // Channelz halves the message rate.
  'grpc.enable_channelz': 0,
};

export function toBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function grpcMethod(service: Service, method: Method): MethodDefinition<unknown, unknown> {
  return {
    path: `/${service.fullName}/${method.name}`,
    requestStream: method.requestStream,
    responseStream: method.responseStream,
    requestSerialize: (message) => toBuffer(method.requestType.encode(message).finish()),
    requestDeserialize: (bytes) => method.requestType.decode(bytes),
    responseSerialize: (message) => toBuffer(method.responseType.encode(message).finish()),
    responseDeserialize: (bytes) => method.responseType.decode(bytes),
  };
}
