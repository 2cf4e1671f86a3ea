/** Each folder of src may import only from the layers above its own. */
const LAYERS = [
  ["core"],
  ["text", "files", "net", "stats"],
  ["config", "corpus", "models", "store", "mutations"],
  ["oracles", "channels", "detector"],
  ["defenses"],
  ["agent", "gateway"],
  ["targets"],
  ["plan"],
  ["advice", "gate"],
  ["summary"],
  ["reports"],
  ["run", "adapt", "workers"],
  ["demo", "setup", "compat", "calibrate"],
  ["cli", "mcp"],
];

module.exports = {
  forbidden: [
    { name: "no-circular", severity: "error", from: {}, to: { circular: true } },
    { name: "no-unresolved", severity: "error", from: {}, to: { couldNotResolve: true } },
    ...LAYERS.slice(0, -1).map((layer, index) => ({
      name: `${layer.join("-")}-import-one-way`,
      severity: "error",
      from: { path: `^src/(${layer.join("|")})/` },
      to: {
        path: `^src/(${LAYERS.slice(index + 1)
          .flat()
          .join("|")})/`,
      },
    })),
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
