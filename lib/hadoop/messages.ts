// YARN's messages as plain data. A field that was not sent is undefined, and its reader applies the default in proto/hadoop.
export * from './generated/hadoop/v1/admin.ts';
export * from './generated/hadoop/v1/client.ts';
export * from './generated/hadoop/v1/containers.ts';
export * from './generated/hadoop/v1/master.ts';
export * from './generated/hadoop/v1/records.ts';
export * from './generated/hadoop/v1/tokens.ts';
