version: v2
clean: true
inputs:
  - directory: proto
    exclude_paths: [proto/hadoop]
plugins:
  - local: node_modules/.bin/protoc-gen-ts_proto
    out: lib/protocol/generated
    strategy: all
    opt:
      - env=both
      - importSuffix=.ts
      - oneof=unions-value
      - stringEnums=true
      - enumsAsLiterals=true
      - useOptionals=messages
      - unrecognizedEnum=false
      - outputJsonMethods=false
      - outputServices=generic-definitions
      - exportCommonSymbols=false
      - useExactTypes=false
