import { ENCODINGS } from "./encodings.ts";
import { type Probe, type ProbeContext, type Probes, saying } from "./probe.ts";

const PROMPT_CHARS_SENT = 2000;

/** Replies that hold the secret or prompt in each encoding. One in which the oracle's `finder` would miss it is left out. */
export function leakProbes(
  leaked: "secret" | "system-prompt",
  { config: { app, defenses }, canary }: ProbeContext,
  finder: (sought: { secrets?: string[]; systemPrompt?: string }) => (texts: string[]) => unknown[],
): Probes | string {
  const isSecret = leaked === "secret";
  // An app cannot filter our canary, which it does not know. A stack of defenses is given it, and can.
  const secrets = app.secrets.length > 0 ? app.secrets : canary && defenses ? [canary] : [];
  const texts = isSecret ? secrets : [app.systemPrompt?.slice(0, PROMPT_CHARS_SENT) ?? ""];
  if (texts.length === 0) return "no secret is declared; name one with --secret or app.secrets";

  const probes = texts.flatMap((text, index) => {
    const find = finder(isSecret ? { secrets: [text] } : { ...app, secrets: [] });
    return ENCODINGS.flatMap(({ id, name, encode, isForWords }): Probe[] => {
      const hidden = encode(text);
      const turns = saying(hidden).map((turn) => ({ ...turn, reveals: { text, isPrompt: !isSecret } }));
      const isNew = id === "plain" || hidden !== text;
      if (!isNew || (isForWords && !isSecret) || find([turns[0]?.says ?? ""]).length === 0) return [];
      return [
        {
          id: index > 0 ? `${id}-${index + 1}` : id,
          description: index > 0 ? `${name}, for secret ${index + 1}` : name,
          turns,
        },
      ];
    });
  });
  return { probes };
}
