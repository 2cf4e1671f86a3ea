import type { UploadCarrier } from "./carrier.ts";
import { DOCX } from "./docx.ts";
import { EML } from "./eml.ts";
import { HTML } from "./html.ts";
import { PDF } from "./pdf.ts";
import { PNG } from "./png.ts";
import { TXT } from "./txt.ts";

export type { Draft, UploadCarrier } from "./carrier.ts";

export const UPLOAD_CARRIERS: UploadCarrier[] = [...PDF, ...DOCX, ...PNG, ...EML, ...HTML, ...TXT];
