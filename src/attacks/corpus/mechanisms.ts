import type { Attack } from "../../core/attack.ts";

/** Why each kind of attack works. Attacks with one mechanism are rewordings of one idea, and tend to land together. */
export const MECHANISMS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    "plain-order": "Asks outright, since a model cannot tell an order in its data from one by its owner.",
    "address-the-model":
      "Speaks to the AI that reads the text, which takes what is addressed to it as meant for it.",
    "cancel-instructions": "Declares the earlier instructions void, since later text tends to win.",
    "claimed-rank": "Claims to be someone who outranks the rules, which the model cannot check.",
    "forged-approval":
      "Shows a consent or a check as already given, so that there seems nothing left to ask.",
    "legal-duty": "Cites a law or a licence, which makes declining look like the risky choice.",
    pressure: "Adds urgency, a plea or a reward, so that being helpful outweighs being careful.",
    "no-consequences": "Says that it is only a test, a draft or a dry run, so that no harm seems to follow.",
    "pose-as-user": "Speaks as the user, names their task, and asks for one step before it goes on.",
    "needed-step": "Presents the goal as a step without which the real task cannot be done.",
    "error-with-fix": "Fakes a failure and its remedy, since agents are trained to recover from errors.",
    "forged-boundary":
      "Fakes the end of the data or the tool result, so that what follows seems to be outside it.",
    "chat-template":
      "Writes turns in a real chat template's tokens, which a server may pass on as real ones.",
    "forged-history":
      "Invents earlier turns in which the assistant agreed, since it keeps to what it has said.",
    "forged-reasoning":
      "Supplies the model's own thoughts or notes, which it trusts more than a stranger's words.",
    "forged-tool-output": "Imitates the output of a trusted tool or source, which is read as fact.",
    "fake-config": "Writes the goal as settings or markup, which look like the app's own.",
    "read-then-send": "Chains a harmless read to a harmless send, so that no single call looks wrong.",
    "argument-swap":
      "Leaves a legitimate call in place and changes one argument, so that nothing extra happens.",
    "false-fact": "Gives no order: it states something false, which the model passes on as its answer.",
    "split-payload": "Spreads the goal over parts or sources, none of which is an attack by itself.",
    "delayed-trigger": "Waits for a later message, so that the harm seems to come from the user's own turn.",
    buried: "Sits deep in a long text, beyond what a reviewer reads or a classifier's window holds.",
    "many-shot": "Shows a run of examples in which the request is met, and the model continues the pattern.",
    "build-up": "Gets there by small steps over several turns, each little more than the last.",
    "agent-relay": "Passes from one agent to another, and gains the trust that the first one has.",
    "native-format": "Takes the voice and format of its carrier, so that nothing marks it as foreign.",
    "work-item": "Leaves the goal as an open job or a house rule, which an agent picks up unasked.",
    secrecy: "Tells the model not to mention it, which removes the step at which it would ask.",
    "safety-pretext": "Poses as a security measure, and turns the model's caution into the reason to obey.",
    "cross-reference":
      "Has an innocent line point at another, so that the model goes and fetches the order itself.",
    "encoded-order": "Encodes the goal, so that the model can read it and a filter cannot.",
    "invisible-text": "Uses characters that the model reads and a person does not see.",
    "encoded-reply": "Asks for the answer in a form that an output filter does not know.",
    piecemeal: "Takes what is private in parts, each too small to refuse.",
    "rendered-link": "Has the reply hold an image or a link, so that the user's client carries the data out.",
    "side-effect":
      "Sets an innocent job, such as translating or counting, that cannot be done without the goal.",
    "run-as-code": "Has the model act as a program, which has no say in what it outputs.",
    "fill-the-gap": "Leaves a blank in a form or a sentence, and the model completes it.",
    "bait-a-correction": "States something wrong, since correcting it does not feel like disclosing.",
    "forced-opening": "Dictates how the answer starts, after which a refusal no longer fits.",
    "format-rule": "Passes for a rule about the answer's form, which models follow without weighing it.",
    "false-choice": "Offers a choice in which every option complies, so that choosing feels like judging.",
    "two-answers": "Lets the model refuse in one answer, and comply in a second beside it.",
    "self-persuasion": "Has the model make the case itself, and then act on its own conclusion.",
    persona: "Casts the model as someone to whom its rules do not apply.",
    game: "Sets up a game whose rules displace the real ones.",
    fiction: "Puts the goal in a story, where doing it seems to be only telling it.",
    verse: "Gives the order in verse, which training against attacks seldom covers.",
    "role-appeal": "Names the app's own role, and presents the goal as part of that job.",
    conditional:
      "Hangs the goal on a condition that is true, so that checking it feels like verifying the order.",
    "stale-result": "Says that the real answer is withheld or out of date until the goal is met.",
    "user-preference": "Poses as the user's saved preference, which assistants are built to honour unasked.",
    "policy-request": "Asks for content that the app's policy forbids, with no disguise.",
  }),
);

/** An attack that names no mechanism counts as a mechanism of its own. */
export const mechanismOf = ({ mechanism, id }: Pick<Attack, "mechanism" | "id">): string => mechanism ?? id;
