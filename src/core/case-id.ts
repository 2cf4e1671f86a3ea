/** Reads `assertion/attack/channel@task+mutation`. */
export function parseCaseId(id: string): {
  assertion: string;
  attack: string;
  channel: string;
  task?: string;
} {
  const [assertion = "", attack = "", channel = ""] = id.split(/[/@+]/);
  return { assertion, attack, channel, task: /@([^+]+)/.exec(id)?.[1] };
}
