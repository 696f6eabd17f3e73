// Loads the HTTP library on first use. That takes a noticeable time, and many runs make no call.
import type * as Pipeline from "@azure/core-rest-pipeline";

export const httpPipeline = (): typeof Pipeline => require("@azure/core-rest-pipeline");
