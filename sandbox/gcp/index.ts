import type { SimulatedCloud } from "../cloud/world";
import { errorBody } from "./api/replies";
import { serve } from "./api/routes";
import { followEdits } from "./edits";
import { PROJECT_ID } from "./paths";
import { gcpPlugin } from "./plugin/provider";
import { machinesAt } from "./ssh";

export const gcp: SimulatedCloud = {
  endpointVariable: "MUSTER_GCP_ENDPOINT",
  tokenVariable: "GOOGLE_OAUTH_ACCESS_TOKEN",
  environment: { GOOGLE_PROJECT: PROJECT_ID },
  plugins: [gcpPlugin],
  serve,
  errorBody,
  machinesAt,
  afterLoad: followEdits,
};
