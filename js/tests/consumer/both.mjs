import { createRequire } from "node:module";
import { NoSuchFieldError } from "gabion/select";

try {
  createRequire(import.meta.url)("gabion/select").select("{}", "absent");
} catch (error) {
  console.log(error instanceof NoSuchFieldError);
}
