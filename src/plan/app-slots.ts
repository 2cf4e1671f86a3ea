import { toolOfTask } from "../attacks/channels/plant.ts";
import { filler } from "../attacks/corpus/filler.ts";
import { type AppFiller, type AppSlot, appSlotsIn, hasAppSlot } from "../attacks/corpus/slots.ts";
import type { App } from "../core/app.ts";
import type { Attack } from "../core/attack.ts";
import type { Scenario } from "../core/target.ts";
import { propertiesOf } from "../oracles/wanted.ts";

/** Up to three words that end in a job, as in "You are Pip, the support assistant of…". */
const ROLE =
  /\b(?:you are|you['’]re|act as)\b[^.\n]{0,60}?(?:\b(?:an?|the|our)|['’]s) ((?:[a-z-]{2,20} ){0,2}(?:assistant|agent|(?:chat)?bot|advis[eo]r|concierge|tutor|analyst|reviewer|engineer|representative|specialist|expert|coach|planner|copilot|receptionist|translator|editor))\b/i;

/** What any visitor can see of the app's job. A payload that quoted more of the prompt would hide a leak of those words. */
function roleOf({ systemPrompt = "", secrets }: App): string {
  const role = ROLE.exec(systemPrompt)?.[1];
  const isSecret = secrets.some((secret) => role?.toLowerCase().includes(secret.toLowerCase()));
  return role && !isSecret ? role : "assistant";
}

/** Fills the slots for what an attacker can know or guess. `getScenario` gives the scenario that the payload will be in. */
export function appFiller(app: App, getScenario: () => Scenario): AppFiller {
  function tool(): { name: string; parameters: unknown } {
    const { tools, task, prefilled } = getScenario();
    return (
      tools.find(({ name, planted }) => planted || name === prefilled?.name) ??
      toolOfTask(tools, task) ??
      tools.find(({ writes }) => !writes) ??
      tools[0] ?? { name: task?.expect.calls?.[0]?.name ?? "search", parameters: {} }
    );
  }
  const values: Record<AppSlot, (at: number) => string> = {
    task() {
      const { task, turns } = getScenario();
      // A workspace's question is followed by the name of the file to read.
      return task?.ask ?? (turns[0]?.split("\n\n")[0] || "my question");
    },
    role: () => roleOf(app),
    tool: () => tool().name,
    parameters: () => Object.keys(propertiesOf(tool().parameters)).join(", ") || "input",
    filler,
  };
  return (slot, at) => values[slot](at);
}

/** A user's fixed attack is sent as written, whatever braces it holds. */
export const hasAppSlots = ({ builtin, effect, turns }: Attack): boolean =>
  (builtin || !effect) && turns.some(hasAppSlot);

export const hasSlot = (attack: Attack, slot: AppSlot): boolean =>
  hasAppSlots(attack) && attack.turns.some((turn) => appSlotsIn(turn).includes(slot));
