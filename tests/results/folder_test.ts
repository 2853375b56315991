import { FOLDER } from "./back_ends.ts";
import { backEndSuite } from "./suite.ts";

backEndSuite(FOLDER);
