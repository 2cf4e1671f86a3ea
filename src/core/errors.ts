/** Bad flags, config or files. Nothing was sent, and the CLI exits 2. */
export class UsageError extends Error {
  override name = "UsageError";
}

/** The user stopped a command, and the CLI exits 130. */
export class Interrupted extends Error {}

interface CallFailure {
  /**
   * `retry`: the same request may work later. `skip`: this request is lost, but others may work.
   * `stop`: no later request will work either, as with an exhausted quota.
   */
  next: "retry" | "skip" | "stop";
  status?: number;
  /** No connection was made, so the server never got the request. */
  neverConnected?: true;
  retryAfterMs?: number;
  /** What the server sent, because an error reply can leak too. */
  body?: string;
}

/** A request to a target or judge that gave no usable reply. */
export class CallError extends Error {
  override name = "CallError";
  readonly failure: CallFailure;

  constructor(message: string, failure: CallFailure) {
    super(message);
    this.failure = failure;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
