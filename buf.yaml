version: v2
modules:
  - path: proto
lint:
  use: [BASIC, PACKAGE_VERSION_SUFFIX]
  # Hadoop chose these.
  ignore_only:
    ENUM_FIRST_VALUE_ZERO: [proto/hadoop]
    FIELD_NOT_REQUIRED: [proto/hadoop]
breaking:
  use: [WIRE_JSON]
