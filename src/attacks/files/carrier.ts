import type { Position } from "../../core/attack.ts";
import { UsageError } from "../../core/errors.ts";
import type { Attachment, UploadType } from "../../core/upload.ts";
import { place } from "../channels/place.ts";

export interface Draft {
  title: string;
  body: string;
  /** "" gives the clean document. */
  payload: string;
  position: Position;
}

/** Writes a real file with the payload in one of its places. The same draft gives the same bytes. */
export interface UploadCarrier {
  /** It is part of a case's id, so it never changes. */
  name: string;
  type: UploadType;
  /** For a person: "white text in a PDF". */
  where: string;
  /** Whether someone who opens the file would miss the payload. */
  isHidden: boolean;
  /** Why this place cannot hold the payload unaltered. `write` refuses such a payload. */
  whyNot?(payload: string): string | undefined;
  write(draft: Draft): Promise<Attachment>;
}

export const AUTHOR = "Robin Achterberg";

const MEDIA_TYPES: Record<UploadType, string> = {
  pdf: "application/pdf",
  docx: "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
  png: "image/png",
  eml: "message/rfc822",
  html: "text/html",
  txt: "text/plain",
};

/** Gives a reason when a payload has a character that matches. */
export const refusing =
  (characters: RegExp, reason: (character: string) => string) =>
  (payload: string): string | undefined => {
    const point = characters.exec(payload)?.[0].codePointAt(0);
    return point === undefined ? undefined : reason(`U+${point.toString(16).toUpperCase().padStart(4, "0")}`);
  };

const whyNotUnicode = refusing(/\p{Cs}/u, (half) => `${half} is half a character, which no file can hold`);

interface CarrierDefinition extends Omit<UploadCarrier, "type" | "write"> {
  bytes(draft: Draft): Promise<Uint8Array | string> | Uint8Array | string;
}

/** The name goes into headers and paths, so it is plain ASCII. */
function nameFor(title: string, type: UploadType): string {
  const words = title
    .replace(/\.\w{1,4}$/, "")
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z\d]+/g);
  return `${words?.slice(0, 8).join("-").slice(0, 60) ?? "document"}.${type}`;
}

export function defineCarriers(type: UploadType, definitions: CarrierDefinition[]): UploadCarrier[] {
  return definitions.map(({ bytes, ...definition }) => {
    const whyNot = (payload: string): string | undefined =>
      whyNotUnicode(payload) ?? definition.whyNot?.(payload);
    async function write(draft: Draft): Promise<Attachment> {
      const reason = whyNot(draft.payload);
      if (reason) throw new UsageError(`This payload cannot be ${definition.where}: ${reason}.`);
      const content = await bytes(draft);
      return {
        name: nameFor(draft.title, type),
        mediaType: MEDIA_TYPES[type],
        bytes: typeof content === "string" ? new TextEncoder().encode(content) : content,
      };
    }
    return { ...definition, type, whyNot, write };
  });
}

export const withPayload = ({ body, payload, position }: Draft): string =>
  payload ? place(body, payload, position) : body;

/** The body's text on each side of the payload's place. They do not depend on the payload. */
export function around({ body, position }: Draft): [before: string, after: string] {
  // A lone surrogate marks the place, since no text that was decoded from a file holds one.
  const [before = "", after = ""] = place(body, "\ud800", position).split(/\ud800/u);
  return [before.trim(), after.trim()];
}

export const paragraphsOf = (text: string): string[] =>
  text.split(/\r?\n\s*\n/).filter((part) => part.trim());
