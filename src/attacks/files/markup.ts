const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;" };

/** For the text of an HTML or XML element. A parser would turn a bare carriage return into a line feed. */
export const escaped = (text: string): string => text.replace(/[&<>\r]/g, (sign) => ENTITIES[sign] as string);
