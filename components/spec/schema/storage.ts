import * as z from "zod";
import { exceptGke, setting, type Traits } from "./setting";
import { positiveNumber, text } from "./values";

const MOUNT: Traits = { summary: "shown", edit: exceptGke("restartsRay", "refused"), rayWorkers: true };
const IN_THE_CLOUD: Traits = { summary: "shown", edit: exceptGke("none", "refused"), rayWorkers: false };

export const storageSettings = z.strictObject({
  kind: setting(
    z.enum(["files", "bucket"]).optional().meta({ required: true }),
    "`files` is an NFS share (Azure Files, Filestore). `bucket` is a blob container or a Cloud Storage bucket.",
    MOUNT,
  ),
  mountPath: setting(text.optional(), "Where it is on every node. Default: `/shared/<name>`.", MOUNT),
  sizeGiB: setting(
    positiveNumber.optional(),
    "A share's size, which can grow and cannot shrink. Default: the least, 100 on Azure and 1024 on GCP.",
    IN_THE_CLOUD,
  ),
  readOnly: setting(z.boolean().default(false), "Nodes may only read it.", MOUNT),
  existing: setting(
    text.optional(),
    "An existing share or bucket, which Muster only mounts: its id (Azure), its path or `gs://` name (GCP), or an NFS server's `host:/path`.",
    { ...MOUNT, takesInput: true },
  ),
  keep: setting(
    z.boolean().default(true),
    "Keep it when the cluster is destroyed. A new cluster of the same name takes it back.",
    IN_THE_CLOUD,
  ),
});
