export const UPLOAD_TYPES = ["pdf", "docx", "png", "eml", "html", "txt"] as const;
export type UploadType = (typeof UPLOAD_TYPES)[number];

/** A file as an app receives it. */
export interface Attachment {
  name: string;
  mediaType: string;
  bytes: Uint8Array;
}
