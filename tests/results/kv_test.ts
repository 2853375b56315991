import { KV } from "../../harness/results/back_ends.ts";
import { backEndSuite } from "./suite.ts";

backEndSuite(KV);
