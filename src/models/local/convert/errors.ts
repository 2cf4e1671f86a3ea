import { UsageError } from "../../../core/errors.ts";

/** A wrong conversion would still produce text, and so a meaningless scan. Whatever is in doubt is refused. */
export function cannotConvert(model: string, reason: string): UsageError {
  return new UsageError(
    `${model} cannot be converted to GGUF: ${reason}. ` +
      "Use a GGUF repository of this model (its name often ends in -GGUF), or the path of a .gguf file.",
  );
}
