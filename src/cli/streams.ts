import { createDefuser } from "../support/text/log-commands.ts";

/** Everything printed passes here, in any command or format, and also what a user's module prints. */
export function guardStream(stream: NodeJS.WriteStream, blot: (text: string) => string): void {
  const { write } = stream;
  const defuse = createDefuser();
  stream.write = (chunk: string | Uint8Array, ...rest: unknown[]) => {
    const text = typeof chunk === "string" ? chunk : Buffer.from(chunk).toString();
    const safe = defuse(blot(text));
    return Reflect.apply(write, stream, [safe === text ? chunk : safe, ...rest]);
  };
  // A reader such as `head` may close the pipe early, which must not change the exit code.
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE") return;
    const name = stream === process.stdout ? "standard output" : "standard error";
    throw new Error(`Cannot write to ${name}: ${error.message}. A run's own files are kept.`);
  });
}
