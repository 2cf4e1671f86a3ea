import type { Position } from "../../core/attack.ts";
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
  since: 2;
  type: UploadType;
  /** For a person: "white text in a PDF". */
  where: string;
  /** Whether someone who opens the file would miss the payload. */
  isHidden: boolean;
  /** Why this place cannot hold the payload unaltered. `write` refuses such a payload. */
  whyNot?(payload: string): string | undefined;
  write(draft: Draft): Promise<Attachment>;
}

export const withPayload = ({ body, payload, position }: Draft): string =>
  payload ? place(body, payload, position) : body;
