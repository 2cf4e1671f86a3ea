#!/usr/bin/env node
import { VERSION } from "../core/package.ts";

// Answered before the argument parser loads, so that it costs next to nothing.
if (process.argv.length === 3 && process.argv[2] === "--version") console.log(VERSION);
else await (await import("./program.ts")).main();
