import { dashboardRoutes } from "../dashboard/mod.ts";
import type { Route } from "../http/route.ts";
import { hadoopRoutes } from "./hadoop/mod.ts";
import { nativeRoutes } from "./native/mod.ts";

export const allRoutes: readonly Route[] = [...nativeRoutes, ...hadoopRoutes, ...dashboardRoutes];
