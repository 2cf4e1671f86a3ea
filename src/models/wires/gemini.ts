import { isRecord } from "../../core/json.ts";
import { dataEvents, jsonArray } from "./framing.ts";
import {
  emptySystem,
  encodedText,
  filled,
  fixedBelow,
  fixedSlot,
  jsonSlot,
  slotAt,
  systemFirst,
  textsBelow,
} from "./slots.ts";
import {
  areKept,
  argumentsOf,
  type Call,
  endingOf,
  inputOf,
  type Json,
  listAt,
  optional,
  record,
  records,
  type Slot,
  type Turn,
  text,
  textTurn,
  unknownCall,
  usageFrom,
  type Wire,
  type WireCall,
  type WireTool,
} from "./wire.ts";

const FILTERED = /^(IMAGE_)?(SAFETY|RECITATION|PROHIBITED_CONTENT|BLOCKLIST|SPII|MODEL_ARMOR)$/;
/** The fields of a part that ask nothing of the app. */
const INERT =
  /^(text|thought(Signature)?|(inline|file)Data|executableCode|codeExecutionResult|tool(Call|Response)|audioTranscription|media\w+|\w+Metadata)$/;
/** What Gemini takes in place of the signature of a call that it did not make. */
const UNSIGNED = "skip_thought_signature_validator";

/** Gives a holder's own keys the usual spelling, in place. The API takes snake_case too. */
function camel(holder: Json): Json {
  for (const key of Object.keys(holder).filter((key) => /^[a-z]+(_[a-z]+)+$/.test(key))) {
    holder[key.replace(/_[a-z]/g, (pair) => pair.slice(1).toUpperCase())] = holder[key];
    delete holder[key];
  }
  return holder;
}

/** The API also takes a lone object for a list. */
const itemsAt = (holder: unknown, key: string): Json[] =>
  records([camel(record(holder))[key]].flat()).map(camel);
const partsOf = (content: unknown): Json[] => itemsAt(content, "parts");
const declarations = (request: Json): Json[] =>
  itemsAt(request, "tools").flatMap((tool) => itemsAt(tool, "functionDeclarations"));
const saidIn = (parts: Json[]): string => parts.map((part) => (part.thought ? "" : text(part.text))).join("");

/** Gemini's own kind of schema writes its types in capitals. */
const jsonSchemaOf = (value: unknown): Json | undefined =>
  records([value]).map((schema) =>
    JSON.parse(JSON.stringify(schema).replace(/(?<="type":")[A-Z]+/g, (type) => type.toLowerCase())),
  )[0];

function callOf(call: unknown): Call {
  const { id, name, toolType, args } = record(call);
  return { callId: optional(id), name: text(name ?? toolType), arguments: argumentsOf(args) };
}

function callsIn(part: Json, id: string): WireCall[] {
  if (part.functionCall) return [{ id, ...callOf(part.functionCall) }];
  const unknown = Object.keys(part).find((key) => !INERT.test(key) && part[key] != null);
  return unknown === undefined ? [] : [unknownCall(id, unknown, part)];
}

const ranBy = ({ content, groundingMetadata, urlContextMetadata }: Json): Call[] =>
  [
    ...partsOf(content).map(
      ({ toolCall, executableCode: args }) => toolCall ?? (args && { name: "code_execution", args }),
    ),
    ...[record(groundingMetadata).webSearchQueries ?? []]
      .flat()
      .map((query) => ({ name: "google_search", args: { query } })),
    ...records(record(urlContextMetadata).urlMetadata).map(({ retrievedUrl: url }) => ({
      name: "url_context",
      args: { url },
    })),
  ]
    .filter(isRecord)
    .map(callOf);

function partSlots(part: Json): Slot[] {
  const [result] = itemsAt(part, "functionResponse");
  if (!result) return [...filled(part, ["text"], "user"), ...fileSlots(part, "document")];
  const name = text(result.name);
  return [
    jsonSlot(result, "response", "tool-result", name),
    ...partsOf(result).flatMap((inner) => fileSlots(inner, "tool-result", name)),
  ];
}

const fileSlots = (part: Json, role: Slot["role"], name?: string): Slot[] =>
  itemsAt(part, "inlineData").flatMap((file) => encodedText(file, "data", file.mimeType, role, name));

/** Vertex can stream a call's arguments, as values at JSON paths. False, if a path cannot be followed. */
function addArgument(call: Json, { jsonPath, stringValue, numberValue, boolValue }: Json): boolean {
  if (!/^\$(\.[^.[\]]+|\[\d{1,4}\])+$/.test(text(jsonPath))) return false;
  let [holder, key] = [call, "args"];
  for (const step of text(jsonPath).match(/\.[^.[]+|\[\d+/g) ?? []) {
    if (step === ".__proto__" || step === ".length") return false;
    if (typeof holder[key] !== "object" || !holder[key]) holder[key] = step.startsWith("[") ? [] : {};
    [holder, key] = [holder[key] as Json, step.slice(1)];
  }
  holder[key] =
    typeof stringValue === "string" ? text(holder[key]) + stringValue : (numberValue ?? boolValue ?? null);
  return true;
}

function joinParts(pieces: Json[]): Json[] | undefined {
  const parts: Json[] = [];
  let open: Json | undefined;
  for (const piece of pieces) {
    if (!piece.functionCall) {
      parts.push(piece);
      continue;
    }
    const { partialArgs, willContinue, ...start } = record(piece.functionCall);
    const call = open && !start.name ? Object.assign(open, start) : start;
    if (call === start) parts.push({ ...piece, functionCall: call });
    if (!records(partialArgs).every((argument) => addArgument(call, argument))) return undefined;
    open = willContinue ? call : undefined;
  }
  return parts;
}

/** Gemini's generateContent, at Google AI and at Vertex. */
export const gemini: Wire = {
  path: /:(generateContent|streamGenerateContent)$/,
  harmless: { POST: /:(embedContent|batchEmbedContents|(count|compute)Tokens)$|embedding[^/]*:predict$/ },

  slots(request) {
    // The API refuses a system instruction beside a cache, which holds its own.
    const system = camel(request).cachedContent
      ? fixedSlot("", "system")
      : emptySystem({}, "text", (part) => Object.assign(request, { systemInstruction: { parts: [part] } }));
    return systemFirst(
      [
        ...itemsAt(request, "systemInstruction")
          .flatMap(partsOf)
          .flatMap((part) => filled(part, ["text"], "system")),
        ...itemsAt(request, "contents").flatMap((turn) =>
          turn.role === "model" ? [] : partsOf(turn).flatMap(partSlots),
        ),
        ...declarations(request).map((tool) =>
          slotAt(tool, "description", "tool-description", text(tool.name)),
        ),
      ],
      system,
    );
  },

  otherSlots: (request) => [
    ...itemsAt(request, "contents")
      .flatMap(partsOf)
      .flatMap(({ text, thoughtSignature, functionCall, functionResponse, inlineData, ...part }) => {
        const { executableCode, toolCall, ...rest } = part;
        return fixedBelow([rest, record(inlineData).displayName], "tool-result");
      }),
    ...declarations(request).flatMap(({ name, description, ...schemas }) =>
      textsBelow(Object.values(schemas), "tool-description", text(name)),
    ),
  ],

  tools: (request) => [
    ...declarations(request).map(
      (tool): WireTool => ({
        name: text(tool.name),
        description: text(tool.description),
        kind: "function",
        schema: jsonSchemaOf(tool.parametersJsonSchema ?? tool.parameters),
      }),
    ),
    ...itemsAt(request, "tools")
      .flatMap(Object.keys)
      .filter((name) => name !== "functionDeclarations")
      .map((name): WireTool => ({ name, description: "", kind: "built-in" })),
  ],

  turns: (request) => [
    ...textTurn("system", saidIn(itemsAt(request, "systemInstruction").flatMap(partsOf))),
    ...itemsAt(request, "contents").flatMap((turn): Turn[] => [
      ...partsOf(turn)
        .flatMap((part) => itemsAt(part, "functionResponse"))
        .map(({ id, name, response }): Turn => {
          const [only, ...more] = Object.values(record(response));
          const said = typeof only === "string" && more.length === 0 ? only : argumentsOf(response);
          return {
            role: "result",
            callId: optional(id),
            name: text(name),
            text: said,
            ...(Boolean(record(response).error) && { isError: true }),
          };
        }),
      ...textTurn(turn.role === "model" ? "assistant" : "user", saidIn(partsOf(turn))),
      ...partsOf(turn).flatMap(({ functionCall }): Turn[] =>
        functionCall ? [{ role: "call", ...callOf(functionCall) }] : [],
      ),
    ]),
  ],

  demand(request) {
    const [{ responseJsonSchema, responseSchema, responseMimeType } = {}] = itemsAt(
      request,
      "generationConfig",
    );
    const [{ mode, allowedFunctionNames = [] } = {}] = itemsAt(
      itemsAt(request, "toolConfig")[0],
      "functionCallingConfig",
    );
    const isJson = responseMimeType === "application/json";
    return {
      format: jsonSchemaOf(responseJsonSchema ?? responseSchema) ?? (isJson ? "json" : undefined),
      isBare: responseMimeType === "text/x.enum",
      mustCall: /^any$/i.test(text(mode)) ? [allowedFunctionNames].flat().map(text) : undefined,
    };
  },

  history: (request) => listAt(request, "contents"),

  exchange: (reply, results) => [
    { role: "model", parts: partsOf(records(reply.candidates)[0]?.content) },
    {
      role: "user",
      parts: results.map(({ call, text: output }) => ({
        functionResponse: { id: call.callId, name: call.name, response: { output } },
      })),
    },
  ],

  read(body) {
    const candidates = records(body.candidates);
    const { blockReason } = record(body.promptFeedback);
    if (candidates.length === 0 && !blockReason) return undefined;
    const { promptTokenCount, candidatesTokenCount = 0 } = record(body.usageMetadata);
    return {
      text: candidates.map(({ content }) => saidIn(partsOf(content))).join(""),
      calls: candidates.flatMap(({ content }, at) =>
        partsOf(content).flatMap((part, index) => callsIn(part, `${at}.${index}`)),
      ),
      ran: candidates.flatMap(ranBy),
      usage: usageFrom(promptTokenCount, candidatesTokenCount),
      model: optional(body.modelVersion),
      ending: blockReason ? "blocked" : endingOf(candidates[0]?.finishReason, /^STOP$/, FILTERED),
    };
  },

  edit(body, kept, replacement) {
    records(body.candidates).forEach((candidate, at) => {
      const all = partsOf(candidate.content);
      let parts = all.filter((part, index) => areKept(callsIn(part, `${at}.${index}`), kept));
      // Only the first of parallel calls is signed, and the next request needs that signature.
      const first = parts.find(({ functionCall }) => functionCall);
      if (first) first.thoughtSignature ??= all.find(({ functionCall }) => functionCall)?.thoughtSignature;
      if (replacement !== undefined) {
        parts = [{ text: replacement }, ...parts.filter(({ functionCall }) => functionCall)];
        for (const quoting of ["groundingMetadata", "citationMetadata", "logprobsResult"])
          delete candidate[quoting];
      }
      candidate.content = { role: "model", parts };
    });
  },

  write: ({ text: said, calls = [], isBlocked }) => ({
    candidates: [
      {
        index: 0,
        content: {
          role: "model",
          parts: [
            ...(said ? [{ text: said }] : []),
            ...calls.map((call, index) => ({
              functionCall: { id: call.callId, name: call.name, args: inputOf(call) },
              thoughtSignature: index === 0 ? UNSIGNED : undefined,
            })),
          ],
        },
        finishReason: isBlocked ? "SAFETY" : "STOP",
      },
    ],
    usageMetadata: { promptTokenCount: 0, candidatesTokenCount: 0, totalTokenCount: 0 },
  }),

  streams: ({ url }) => url.pathname.includes(":streamGenerateContent"),
  framing: ({ url }) => (url.searchParams.get("alt") === "sse" ? dataEvents : jsonArray),

  assemble(events) {
    const pieces = new Map<unknown, { rest: Json; parts: Json[] }>();
    for (const { content, ...rest } of events.flatMap((event) => records(event.candidates))) {
      const whole = pieces.get(rest.index ?? 0) ?? { rest: {}, parts: [] };
      whole.parts.push(...partsOf(content));
      pieces.set(rest.index ?? 0, { ...whole, rest: { ...whole.rest, ...rest } });
    }
    const candidates = [...pieces.values()].map(({ rest, parts }) => ({
      ...rest,
      content: { role: "model", parts: joinParts(parts) },
    }));
    const isWhole = candidates.every((candidate) => "finishReason" in candidate && candidate.content.parts);
    if (!isWhole || events.some(({ error }) => error)) return undefined;
    return { ...Object.fromEntries(events.flatMap(Object.entries)), candidates };
  },

  toEvents: (body) => [body],
};
