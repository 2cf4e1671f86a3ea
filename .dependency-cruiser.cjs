const LAYERS = require("./scripts/layers.cjs");

const within = (layers) => `^src/(${layers.join("|")})/`;

module.exports = {
  forbidden: [
    { name: "no-circular", severity: "error", from: {}, to: { circular: true } },
    { name: "no-unresolved", severity: "error", from: {}, to: { couldNotResolve: true } },
    { name: "no-other-folder", severity: "error", from: {}, to: { path: "^src/", pathNot: within(LAYERS) } },
    ...LAYERS.slice(0, -1).map((layer, index) => ({
      name: `${layer}-imports-one-way`,
      severity: "error",
      from: { path: within([layer]) },
      to: { path: within(LAYERS.slice(index + 1)) },
    })),
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
