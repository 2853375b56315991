import type { Route } from "../http/route.ts";
import { nativeRoutes } from "./native/mod.ts";

export const allRoutes: readonly Route[] = [...nativeRoutes];
