import { z } from "zod";
import { commaList, name } from "./fields.ts";

export const UPLOAD_TYPES = ["pdf", "docx", "png", "eml", "html", "txt"] as const;
export type UploadType = (typeof UPLOAD_TYPES)[number];

export const Uploads = commaList(name(z.enum(UPLOAD_TYPES))).describe(
  "The kinds of file that the app takes. Attacks go only into the parts of a file that the app is shown to read. An `http` target needs `{{upload}}` in its request, and then takes `pdf` by default. A model target gets a file part, which defenses do not read.",
);

/** A file as an app receives it. */
export interface Attachment {
  name: string;
  mediaType: string;
  bytes: Uint8Array;
}
