import type { FrameHeader, Reason } from '../protocol/messages.ts';

export interface Frame<Message> {
  header?: FrameHeader | undefined;
  /** A message from a newer peer has no body that we know. */
  messages: { body?: Message | undefined }[];
}

/** One end of one connection. gRPC and the simulator each supply these. */
export interface Wire<Out> {
  /** False asks the writer to wait for `drained`. */
  write(frame: Frame<Out>): boolean;
  /** The other end's `closed` gets the reason. This end's listener hears nothing more. */
  close(reason?: Reason): void;
}

export interface WireListener<In> {
  frame(frame: Frame<In>): void;
  drained(): void;
  closed(reason: Reason): void;
}

/** Opens a wire. It never calls the listener before it returns. */
export type Dial<Out, In> = (listener: WireListener<In>) => Wire<Out>;

/** Takes a wire that a client opened. */
export type Accept<Out, In> = (wire: Wire<Out>) => WireListener<In>;
