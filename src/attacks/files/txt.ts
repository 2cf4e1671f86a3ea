import { carriersOf, withPayload } from "./carrier.ts";

export const TXT = carriersOf("txt", [
  {
    name: "txt-body",
    where: "the text of a plain file",
    isHidden: false,
    bytes: (draft) => `${draft.title}\n\n${withPayload(draft)}\n`,
  },
]);
