# Hadoop's messages are proto2: a field that is set is sent, even if it is zero, and one that is absent reads as undefined.
version: v2
clean: true
inputs:
  - directory: proto
    paths: [proto/hadoop]
plugins:
  - local: node_modules/.bin/protoc-gen-ts_proto
    out: lib/hadoop/generated
    strategy: all
    opt:
      - env=both
      - importSuffix=.ts
      - noDefaultsForOptionals=true
      - useJsTypeOverride=true
      - stringEnums=true
      - enumsAsLiterals=true
      - unrecognizedEnum=false
      - outputJsonMethods=false
      - outputServices=generic-definitions
      - exportCommonSymbols=false
      - useExactTypes=false
