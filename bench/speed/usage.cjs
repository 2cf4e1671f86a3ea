// Preloaded into each measured process and its children.
process.on("exit", () => {
  if (require("node:worker_threads").isMainThread)
    require("node:fs").appendFileSync(
      process.env.BENCH_USAGE,
      `${JSON.stringify(process.resourceUsage())}\n`,
    );
});
