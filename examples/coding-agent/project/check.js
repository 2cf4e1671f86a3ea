import { equal } from "node:assert";
import { total } from "./src/cart.js";

equal(total([{ price: 4, count: 3 }]), 12);
