version: v2
modules:
  - path: proto
lint:
  use: [BASIC, PACKAGE_VERSION_SUFFIX]
breaking:
  use: [WIRE_JSON]
