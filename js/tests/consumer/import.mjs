import * as engine from "gabion/engine";
import * as kcl from "gabion/kcl";
import * as marker from "gabion/marker";
import * as select from "gabion/select";
import { runSuite } from "./suite.js";

console.log(JSON.stringify(await runSuite(engine, kcl, marker, select)));
