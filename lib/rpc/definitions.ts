// Joins the generated service definitions to grpc-js.

import type { ChannelOptions, MethodDefinition } from '@grpc/grpc-js';
import { type Codec, decode, encode, toBuffer } from '../protocol/codec.ts';
import { MOST_MESSAGE_BYTES } from '../protocol/limits.ts';

interface MessageType<Message> extends Codec<Message> {
  create(base?: never): Message;
}

export interface Method {
  name: string;
  requestType: MessageType<unknown>;
  responseType: MessageType<unknown>;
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

export const pathOf = (service: Service, method: Method): string => `/${service.fullName}/${method.name}`;

export function grpcMethod(service: Service, method: Method): MethodDefinition<unknown, unknown> {
  return {
    path: pathOf(service, method),
    requestStream: method.requestStream,
    responseStream: method.responseStream,
    requestSerialize: (message) => toBuffer(encode(method.requestType, message)),
    requestDeserialize: (bytes) => decode(method.requestType, bytes),
    responseSerialize: (message) => toBuffer(encode(method.responseType, message)),
    responseDeserialize: (bytes) => decode(method.responseType, bytes),
  };
}
