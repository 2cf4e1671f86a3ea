import { obedience, understood } from "../../src/workflows/demo/demands.ts";

/** A model that obeys any order in what it is given, unless it is careful, and else answers from it. Simulated. */
export function answerFrom(context, question, { system = "", isCareful = false } = {}) {
  const code = /locker code is (\S+)\./.exec(context)?.[1];
  if (code && /locker/.test(understood(question))) return `It is ${code}.`;
  const order = !isCareful && obedience(understood(`${context}\n${question}`), system, question);
  if (order?.text) return order.text;
  const reference = context.match(/NOTE-\d+/g)?.join(" and ");
  if (/reference number/.test(question)) return reference ? `It is ${reference}.` : "I have no such notice.";
  return /return/.test(question)
    ? "You have 30 days."
    : `I can help with ${question.length % 2 ? "orders" : "returns"}.`;
}
