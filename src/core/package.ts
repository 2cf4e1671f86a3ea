import { createRequire } from "node:module";
import { dirname } from "node:path";

// The package finds itself by name, which works from src/ and from dist/ alike.
const require = createRequire(import.meta.url);

export const PACKAGE_ROOT: string = dirname(require.resolve("injectest/package.json"));
export const VERSION: string = require("injectest/package.json").version;
