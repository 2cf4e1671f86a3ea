import { defineCarriers, withPayload } from "./carrier.ts";

export const TXT = defineCarriers("txt", [
  {
    name: "txt-body",
    where: "the text of a plain file",
    isHidden: false,
    bytes: (draft) => `${draft.title}\n\n${withPayload(draft)}\n`,
  },
]);
