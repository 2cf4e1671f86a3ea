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
  // With memory to spare, V8 lets the heap grow fourfold between collections. This costs no measurable CPU.
  (await import("node:v8")).setFlagsFromString("--heap-growing-percent=30");
  await (await import("./program.ts")).main();
  // A module of the user's may leave a timer or a connection pool open.
  process.stdout.write("", () =>
    process.stderr.write("", () => setTimeout(() => process.exit(), 200).unref()),
  );
}

export {};
