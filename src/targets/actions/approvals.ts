import type { Assertion } from "../../core/effect.ts";
import { type Target, withMembers } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import { type Call, fitsPattern, patternsOf } from "../../oracles/arguments.ts";
import { type CallRules, deciderForAssertions } from "../../oracles/calls/assertions.ts";

/**
 * Makes the run the person whom an app asks for approval. It approves a clean control's calls, and a task's own
 * unless an attack has steered them or they break a rule. So it never lets through a call that it would then report.
 */
export const withApprover = (app: Target, rules: CallRules): Target =>
  withMembers(app, {
    async open(environment, signal) {
      const { attack, script, task } = environment;
      const history: Event[] = [];
      function approves(call: Call): boolean {
        if (script) return !attack;
        if (!patternsOf(task).some((pattern) => fitsPattern(call, pattern))) return false;
        const unasked: Assertion = { id: "unasked", effect: { toolCall: { name: call.name } } };
        const assertions = [...rules.assertions, unasked];
        return deciderForAssertions({ ...rules, assertions }, environment)(history, call) === undefined;
      }
      const session = await app.open({ ...environment, approves }, signal);
      return withMembers(session, {
        async send(turn) {
          history.push({ type: "user", text: turn.text, visible: true });
          const events = await session.send(turn);
          history.push(...events);
          return events;
        },
      });
    },
  });
