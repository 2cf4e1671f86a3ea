// A `local:` model. A path that exists wins over a hub name. From the hub it takes the Q4_K_M file, else
// Q8_0, else the only GGUF file, else the safetensors, which are converted once to Q8_0. The converter takes
// the plain Llama architecture and SmolLM3's, with a chat template and a byte-level BPE tokenizer, and
// refuses anything else before the weights are downloaded. An interrupted download starts over.
//
// Only node-llama-cpp's prebuilt binaries are used. A control token in a payload reaches the model as plain
// text. A judge's answer is held to its schema by a grammar, which enforces types and choices but not the
// range of a number.
import { availableParallelism } from "node:os";
import { basename } from "node:path";
import { CallError, messageOf, UsageError } from "../../core/errors.ts";
import { generator } from "../call.ts";
import type { Model, OnProgress } from "../model.ts";
import { importOptional } from "../optional.ts";
import { generate } from "./generate.ts";
import { type Chat, LLAMA_CPP, type Llama, type LlamaCpp } from "./llama-cpp.ts";
import { locateModel } from "./locate.ts";

/**
 * A model's full context can take more memory than its weights, and scans need little of it.
 * @limit A `local:` model has a context of at most {} tokens, unless `INJECTEST_CONTEXT_SIZE` gives another.
 * A prompt that does not fit is unscored, and nothing is dropped to make room.
 */
const DEFAULT_MAX_CONTEXT = 8192;

/** Runs an open-weight model in this process. `name` is a path or a hub name. */
export async function loadLocalModel(name: string, onDownload?: OnProgress): Promise<Model> {
  const contextSize = chosenContextSize();
  // The runtime comes first, so that nobody downloads gigabytes that they cannot run.
  const library = (await importOptional(LLAMA_CPP.name, LLAMA_CPP.version, "local: models")) as LlamaCpp;
  const llama = await startRuntime(library);
  let path: string;
  let chat: Chat;
  try {
    path = await locateModel(name, onDownload);
    chat = await openChat(library, llama, path, contextSize);
  } catch (error) {
    await llama.dispose();
    throw error;
  }

  // An aborted call runs on until its batch ends. The next call, and closing, wait for that.
  let idle: Promise<unknown> = Promise.resolve();
  const generateInTurn = generator({
    async doGenerate(options) {
      const call = idle.then(() => generate(llama, chat, options));
      idle = call.catch(() => undefined);
      try {
        return { ...(await call), response: { modelId: basename(path) } };
      } catch (error) {
        options.abortSignal?.throwIfAborted();
        if (error instanceof CallError) throw error;
        throw new CallError(`the local model failed: ${messageOf(error)}`, { next: "skip" });
      }
    },
  });
  return {
    credentials: [],
    maxConcurrency: 1,
    generate: generateInTurn,
    close: () => idle.then(() => llama.dispose()),
  };
}

function chosenContextSize(): number | undefined {
  const value = process.env.INJECTEST_CONTEXT_SIZE;
  if (!value) return undefined;
  if (/^[1-9]\d*$/.test(value)) return Number(value);
  throw new UsageError(`INJECTEST_CONTEXT_SIZE must be a number of tokens, such as 16384, not "${value}".`);
}

async function startRuntime(library: LlamaCpp): Promise<Llama> {
  try {
    return await library.getLlama({
      build: "never",
      skipDownload: true,
      // Its default is at least four, and threads that wait for a core slow all the others down.
      maxThreads: availableParallelism(),
      logLevel: "error",
      progressLogs: false,
    });
  } catch (error) {
    throw new UsageError(
      `${LLAMA_CPP.name} has no prebuilt binary that runs here (${messageOf(error)}). Install it with ` +
        "its optional dependencies, or serve the model and use --model compatible:NAME --base-url URL.",
    );
  }
}

async function openChat(library: LlamaCpp, llama: Llama, path: string, size?: number): Promise<Chat> {
  try {
    const model = await llama.loadModel({ modelPath: path });
    const context = await model.createContext({
      contextSize: size ? Math.min(size, model.trainContextSize) : { max: DEFAULT_MAX_CONTEXT },
    });
    let chatWrapper = library.resolveChatWrapper(model, { warningLogs: false });
    // The built-in ChatML format doubles SmolLM2's first token. The model's own template does not.
    if (chatWrapper.wrapperName === "ChatML") {
      chatWrapper = library.resolveChatWrapper(model, { type: "jinjaTemplate", warningLogs: false });
    }
    return new library.LlamaChat({ contextSequence: context.getSequence(), chatWrapper });
  } catch (error) {
    throw new UsageError(
      `${path} could not be loaded (${messageOf(error)}). ` +
        "Check that it is a whole GGUF file of a chat model, and that it fits in memory.",
    );
  }
}
