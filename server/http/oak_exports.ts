/** `deno pack` resolves the name of a package in a static import, and not in a dynamic one. */
export { Application, Router } from "@oak/oak";
