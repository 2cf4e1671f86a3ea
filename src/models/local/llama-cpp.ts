/** The part of node-llama-cpp that we use. It is declared here so that the project compiles without it. */

export const LLAMA_CPP = { name: "node-llama-cpp", version: "3.21.1" };

export interface FunctionCall {
  type: "functionCall";
  name: string;
  params: unknown;
  result: unknown;
  /** Marks the first call of a batch. */
  startsNewChunk?: boolean;
}

export type HistoryItem =
  { type: "system" | "user"; text: string } | { type: "model"; response: (string | FunctionCall)[] };

export type Functions = Record<string, { description?: string; params?: unknown }>;

export interface ChatWrapper {
  wrapperName: string;
  settings: { functions: { call: { prefix: unknown } } };
  generateContextState(state: { chatHistory: HistoryItem[]; availableFunctions?: Functions }): {
    contextText: { tokenize(tokenizer: unknown): number[] };
  };
}

export interface Sequence {
  contextSize: number;
  nextTokenIndex: number;
  tokenMeter: { usedOutputTokens: number };
  /** Keeps the evaluated tokens that `tokens` begins with, and erases the rest. */
  adaptStateToTokens(tokens: number[], allowShift: false): Promise<void>;
  evaluateWithoutGeneratingNewTokens(tokens: number[]): Promise<void>;
}

export interface LlamaModel {
  tokenizer: unknown;
  trainContextSize: number;
  createContext(options: { contextSize: number | { max: number } }): Promise<{ getSequence(): Sequence }>;
}

export interface Llama {
  loadModel(options: { modelPath: string }): Promise<LlamaModel>;
  createGrammarForJsonSchema(schema: unknown): Promise<unknown>;
  dispose(): Promise<void>;
}

export interface ChatOptions {
  signal?: AbortSignal;
  maxTokens: number;
  temperature: number;
  seed: number;
  repeatPenalty: false;
  grammar?: unknown;
  functions?: Functions;
  contextShift: { size(): number };
}

export interface ChatResponse {
  response: string;
  /** The text, and between it the segments that are not for the user, such as thoughts. */
  fullResponse: (string | { text: string })[];
  functionCalls?: { functionName: string; params: unknown }[];
  metadata: { stopReason: string };
}

export interface Chat {
  model: LlamaModel;
  sequence: Sequence;
  chatWrapper: ChatWrapper;
  generateResponse(history: HistoryItem[], options: ChatOptions): Promise<ChatResponse>;
}

export interface LlamaCpp {
  getLlama(options: {
    build: "never";
    skipDownload: true;
    maxThreads: number;
    logLevel: "error";
    progressLogs: false;
  }): Promise<Llama>;
  resolveChatWrapper(model: LlamaModel, options: { type?: "jinjaTemplate"; warningLogs: false }): ChatWrapper;
  LlamaChat: new (options: { contextSequence: Sequence; chatWrapper: ChatWrapper }) => Chat;
}
