// One small cluster for all the commands of a working day: a head, a fixed worker, and one that Ray launches.
import * as path from "node:path";
import { clusterFile, nodeType, startHead } from "./cluster-file";
import { Site } from "./lab/site";
import { untilTakesJobs } from "./probes";

/** Brings the cluster up for the enclosing `describe`. Its nodes run containers, and its Ray wants a token. */
export function dailyCluster() {
  const site = Site.forSuite();
  const { sandbox } = site;

  before(async () => {
    const { listing } = site.cloud;
    const base = clusterFile("azure", 1);
    sandbox.write("project/message.txt", "first");
    site.use({
      ...base,
      max_workers: 2,
      idle_timeout_minutes: 60,
      available_node_types: {
        head: nodeType("azure", { resources: { CPU: 0, head: 1 } }),
        cpu: nodeType("azure", { min_workers: 1, max_workers: 1, resources: { CPU: 0, fixed: 1 } }),
        extra: nodeType("azure", { min_workers: 0, max_workers: 1, resources: { CPU: 0, elastic: 1 } }),
      },
      docker: { container_name: "box", image: "lab/ray:1", head_run_options: [`-v ${listing}:${listing}`] },
      file_mounts: { "~/project": "project", "/tmp/settings/one.txt": "project/message.txt" },
      initialization_commands: ["sudo install /run/image/docker /usr/local/bin/"],
      head_start_ray_commands: [startHead("")],
    });

    const key = path.join(sandbox.root, "colleague");
    const publicKey = await site.laptop.run(`ssh-keygen -q -t ed25519 -N '' -C '' -f ${key} && cat ${key}.pub`);
    sandbox.settings.set = [
      ...site.labProvider(),
      ...["ray.tokenAuth=true", "ray.liveMounts=true"],
      ...[`access.people.colleague.key=${publicKey}`, "access.people.colleague.may=submit"],
    ];
    await sandbox.up();
    await untilTakesJobs(site.head);
  });
  return site;
}
