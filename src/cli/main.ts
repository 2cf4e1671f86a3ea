#!/usr/bin/env node
/** The build fills this in. */
declare const BUILT_VERSION: string;

// Answered before anything else loads, so that it costs next to nothing.
if (process.argv.length === 3 && process.argv[2] === "--version") {
  process.stdout.on("error", ({ message }) => {
    console.error(`error: Cannot write to standard output: ${message}.`);
    process.exitCode = 3;
  });
  process.stdout.write(`${BUILT_VERSION}\n`);
} else {
  const { setFlagsFromString } = await import("node:v8");
  // With memory to spare, V8 lets the heap grow fourfold between collections. This costs no measurable CPU.
  setFlagsFromString("--heap-growing-percent=30");
  // An attempt runs hundreds of small functions, and inlining them costs V8's compiler more CPU than it saves.
  // Later versions of Node have another compiler, and may not know these flags.
  if (Number.parseInt(process.versions.node, 10) <= 22)
    setFlagsFromString("--no-turbo-inline-array-builtins --max-inlined-bytecode-size-cumulative=100");
  await (await import("./program.ts")).main();
  // A module of the user's may leave a timer or a connection pool open.
  process.stdout.write("", () =>
    process.stderr.write("", () => setTimeout(() => process.exit(), 200).unref()),
  );
}

export {};
