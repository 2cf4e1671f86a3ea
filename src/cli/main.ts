#!/usr/bin/env node
import { VERSION } from "../core/package.ts";

// Answered before the argument parser loads, so that it costs next to nothing.
if (process.argv.length === 3 && process.argv[2] === "--version") console.log(VERSION);
else {
  // With memory to spare, V8 lets the heap grow fourfold between collections. This costs no measurable CPU.
  (await import("node:v8")).setFlagsFromString("--heap-growing-percent=30");
  await (await import("./program.ts")).main();
}
