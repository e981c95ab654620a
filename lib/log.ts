type LogLine = (fields: object, message: string) => void;

/** The part of pino that services use. Users' text goes in `fields`, never in `message`. */
export interface Log {
  info: LogLine;
  warn: LogLine;
  error: LogLine;
}

export const silentLog: Log = { info() {}, warn() {}, error() {} };
