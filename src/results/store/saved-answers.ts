import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import type { z } from "zod";
import { isRecord, parseJson } from "../../core/json.ts";

/** Answers that were paid for, kept until their command ends, so that a stopped one can go on. */
export class SavedAnswers<T> {
  readonly #file: string;
  readonly #earlier = new Map<unknown, T>();

  constructor(file: string, schema: z.ZodType<T>, resume: boolean) {
    this.#file = file;
    if (!resume) this.remove();
    const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n") : [];
    // A torn line only costs its call again.
    for (const entry of lines.map(parseJson).filter(isRecord)) {
      const { success, data } = schema.safeParse(entry.value);
      if (success) this.#earlier.set(entry.key, data);
    }
  }

  recall(key: string): T | undefined {
    return this.#earlier.get(key);
  }

  keep(key: string, value: T): void {
    appendFileSync(this.#file, `\n${JSON.stringify({ key, value })}`, { mode: 0o600 });
  }

  remove(): void {
    rmSync(this.#file, { force: true });
  }
}
