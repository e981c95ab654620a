// Answers gRPC reflection from the descriptors that the build makes of proto/, so callers see its comments too.
import { createFileRegistry, type DescFile, fromJson, toBinary } from '@bufbuild/protobuf';
import { FileDescriptorProtoSchema, FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import { toBuffer } from '../protocol/codec.ts';
import descriptors from '../protocol/generated/descriptors.json' with { type: 'json' };
import type {
  ServerReflectionRequest,
  ServerReflectionResponse,
} from '../protocol/generated/grpc/reflection/v1/reflection.ts';
import { Status } from './status.ts';

type Answer = ServerReflectionResponse['messageResponse'];

const registry = createFileRegistry(fromJson(FileDescriptorSetSchema, descriptors as never));

export function reflect(request: ServerReflectionRequest, services: readonly string[]): ServerReflectionResponse {
  return { validHost: request.host, originalRequest: request, messageResponse: answerTo(request, services) };
}

function answerTo({ messageRequest: asked }: ServerReflectionRequest, services: readonly string[]): Answer {
  if (asked?.$case === 'listServices')
    return { $case: 'listServicesResponse', value: { service: services.map((name) => ({ name })) } };
  const file = asked && (asked.$case === 'fileByFilename' ? registry.getFile(asked.value) : fileOf(asked.value));
  if (!file) return { $case: 'errorResponse', value: { errorCode: Status.NOT_FOUND, errorMessage: 'not found' } };
  const files = new Set([file]);
  for (const { dependencies } of files) for (const dependency of dependencies) files.add(dependency);
  const fileDescriptorProto = [...files].map(({ proto }) => toBuffer(toBinary(FileDescriptorProtoSchema, proto)));
  return { $case: 'fileDescriptorResponse', value: { fileDescriptorProto } };
}

/** The registry knows types and services. A method or a field is found through what it is in. */
function fileOf(symbol: string): DescFile | undefined {
  return (registry.get(symbol) ?? registry.get(symbol.replace(/\.[^.]*$/, '')))?.file;
}
