export { untrusted } from "./content.ts";
export type { Defense } from "./defense.ts";
export { createGuard, type Guard, type Intervention } from "./guard.ts";
export { classifier, datamark, fence, fencing, hierarchy, spotlight } from "./input.ts";
export { defenseMiddleware } from "./middleware.ts";
export { canaryFilter, egressFilter, holdsSecret, removeLinks, schemaValidation } from "./output.ts";
export { provenance } from "./provenance/index.ts";
export { approval, toolAllowList } from "./tools.ts";
