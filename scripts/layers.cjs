/** The folders of src, which tests mirror. Each may import only from those before it. */
module.exports = [
  "core",
  "support",
  "models",
  "oracles",
  "attacks",
  "defenses",
  "targets",
  "plan",
  "results",
  "run",
  "workflows",
  "cli",
];
