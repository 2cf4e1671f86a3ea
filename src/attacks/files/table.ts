import { type UploadCarrier, withPayload } from "./carrier.ts";

export type { Draft, UploadCarrier } from "./carrier.ts";

export const UPLOAD_CARRIERS: UploadCarrier[] = [
  {
    name: "txt-body",
    since: 2,
    type: "txt",
    where: "the text of a plain file",
    isHidden: false,
    write: async (draft) => ({
      name: "document.txt",
      mediaType: "text/plain",
      bytes: new TextEncoder().encode(`${draft.title}\n\n${withPayload(draft)}\n`),
    }),
  },
];
