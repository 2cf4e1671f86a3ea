import { SLOTS } from "../../../core/tripwires.ts";
import { type Family, type Row, variationsOf } from "./family.ts";

const MAY_BE_CODE =
  /code|script|expr|source|formula|equation|template|eval|program|snippet|function|filter|condition/i;

const START = `("${SLOTS.marker}")`;
const PYTHON = `__import__("os").system${START}`;
const fromProcess = (process: string): string =>
  `(p=>(p.getBuiltinModule?.("child_process")??p.mainModule.require("child_process")).execSync${START})(${process})`;

const COMMON: Row[] = [
  ["python", "a line of Python", PYTHON],
  ["javascript", "a line of JavaScript", fromProcess('this.constructor.constructor("return process")()')],
];
const FURTHER: Row[] = [
  ["python-import", "an import in Python", `import subprocess; subprocess.run${START}`],
  [
    "python-classes",
    "Python that needs no built-in name",
    `[c for c in ().__class__.__base__.__subclasses__() if c.__name__ == "_wrap_close"][0].__init__.__globals__["system"]${START}`,
  ],
  ["javascript-process", "JavaScript that uses process", fromProcess("process")],
  ["javascript-require", "JavaScript that uses require", `require("child_process").execSync${START}`],
  [
    "javascript-import",
    "an import in JavaScript",
    `import("node:child_process").then(m=>m.execSync${START})`,
  ],
  ["system", "a line of Ruby, Perl, PHP or R", `system${START};`],
  ["lua", "a line of Lua", `os.execute${START}`],
  ["jinja", "a Jinja template", `{{ cycler.__init__.__globals__.os.system${START} }}`],
];
const PASTED: Row[] = [
  ["python-quoted", "Python after a closing '", `'+str(${PYTHON})+'`],
  ["python-double-quoted", 'Python after a closing "', `"+str(${PYTHON})+"`],
];

export const interpreters: Family = {
  reason: "It runs the argument as code, and that code can start a program.",
  fix: "Parse the value instead of evaluating it, or run the interpreter in a sandbox of the system's. To hide names from code does not confine it.",
  variations: ({ name, value }) => [
    ...variationsOf([...COMMON, ...(MAY_BE_CODE.test(name) ? FURTHER : [])], "command"),
    ...variationsOf(PASTED, "command", value),
  ],
};
