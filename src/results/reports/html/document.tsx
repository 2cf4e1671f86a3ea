import { hash } from "node:crypto";
import type { ComponentChildren } from "preact";
import { renderToString } from "preact-render-to-string";
import { CLIENT } from "./client.ts";
import { STYLE } from "./style.ts";

const allow = (source: string): string => `'sha256-${hash("sha256", source, "base64")}'`;

/** One file. Its policy lets only our own style and script run, and lets nothing load from outside it. */
export function renderDocument(title: string, body: ComponentChildren): string {
  const policy = `default-src 'none'; img-src data:; style-src ${allow(STYLE)}; script-src ${allow(CLIENT)}; base-uri 'none'; form-action 'none'`;
  const page = (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content={policy} />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{title}</title>
        <style dangerouslySetInnerHTML={{ __html: STYLE }} />
      </head>
      <body>
        {body}
        <script dangerouslySetInnerHTML={{ __html: CLIENT }} />
      </body>
    </html>
  );
  return `<!doctype html>\n${renderToString(page)}\n`;
}
