// Edits each key of the spec, and compares the preview with what the key's schema entry says.
import assert from "node:assert/strict";
import sshpk from "sshpk";
import { holdsNodes } from "../../cli/summary/disruptions";
import { impactOf } from "../../cli/summary/impact";
import { planChanges } from "../../cli/summary/plans";
import { readPreview } from "../../cli/summary/preview";
import { type Effect, effectOf, type NodeKind, type Platform } from "../../components/spec/schema/setting";
import { groupId, idIn, plant } from "../support/azure-cloud";
import * as samples from "../support/sample-edits";
import { baseSpec, merged, type SampleEdit, sampleEdits } from "../support/sample-edits";
import { ONE_CHECKPOINT, Sandbox } from "../support/sandbox";
import { azureBodies, gcpBodies } from "../support/secrets";

const NODE_PART = /:(NetworkInterface|PublicIPAddress|Address|Disk|InstanceTemplate|(Machine|Disk)Labels|OsDiskSize)$/;
const EFFECTS = { replaced: "replaces", deleted: "deletes", rebooted: "reboots" } as const;
const HARMLESS: Effect[] = ["unused", "none", "updates"];

function addImage(sandbox: Sandbox, platform: Platform, name: string, source?: string) {
  const group = source ?? "company";
  if (platform === "azure")
    return plant(sandbox, { [groupId(group)]: {}, [idIn(group, `Compute/images/${name}`)]: {} });
  const path = `projects/${source ?? "my-project"}/global/images/${name}`;
  sandbox.editCloud(({ resources }) => (resources[path] = { name, status: "READY" }));
}

/** What the samples refer to. */
function prepare(sandbox: Sandbox, platform: Platform) {
  const key = sshpk.generatePrivateKey("ed25519");
  sandbox.write("files/key", key.toString("openssh"));
  sandbox.write("files/key.pub", key.toPublic().toString("ssh"));
  sandbox.write("files/ignored", "key\n");
  sandbox.write("files/iam.yaml", "bindings: [{ members: [set-kubeflow-vm-service-account], roles: [roles/viewer] }]");
  for (const name of ["node-1", "node-2", "next-1", "copied"]) addImage(sandbox, platform, name);
  addImage(sandbox, platform, "copied", "other-images");
  if (platform === "azure") {
    const id = "0b1e0000-0000-4000-8000-000000000001";
    return plant(sandbox, {
      ...azureBodies(),
      [samples.HOSTS]: { properties: { supportAutomaticPlacement: true, platformFaultDomainCount: 2 } },
      [samples.AZURE_SUBNET.split("/subnets/")[0]!]: {
        properties: { addressSpace: { addressPrefixes: ["172.20.0.0/16"] } },
      },
      [samples.AZURE_SUBNET]: { properties: { addressPrefix: "172.20.4.0/24" } },
      [samples.RESERVATIONS]: {},
      [`${samples.RESERVATIONS}/capacityReservations/d4`]: { sku: { name: "Standard_D4s_v5", capacity: 4 } },
      [samples.SECURITY_GROUP]: { properties: { securityRules: [] } },
      [samples.IDENTITY]: { properties: { principalId: id, clientId: id } },
    });
  }
  const network = "projects/my-project/global/networks/company";
  sandbox.editCloud(({ resources }) => {
    Object.assign(resources, gcpBodies());
    resources[network] = { name: "company", autoCreateSubnetworks: false };
    resources[samples.GCP_SUBNET] = {
      ...{ name: "research", ipCidrRange: "10.9.0.0/20", network: `https://www.googleapis.com/compute/v1/${network}` },
      secondaryIpRanges: [{ rangeName: "pods", ipCidrRange: "10.16.0.0/16" }],
    };
    resources[samples.GCP_POLICY] = { groupPlacementPolicy: { collocation: "COLLOCATED" } };
    resources[`projects/my-project/serviceAccounts/${samples.ACCOUNT}`] = { email: samples.ACCOUNT };
  });
}

const withSpec = (sandbox: Sandbox, spec: object) => ({ file: sandbox.write("spec.json", JSON.stringify(spec)) });

/** Previews a spec. `on` tells the most that it does to a pool, or to the head, and the keys that the summary blames. */
async function previewOf(sandbox: Sandbox, spec: object) {
  const preview = readPreview((await sandbox.preview(withSpec(sandbox, spec))).stdout);
  const { nodes, restarts } = impactOf(preview, planChanges(preview));
  const replacesCluster = preview.steps.some(
    ({ type, change }) => /:(Subnet|Subnetwork|Cluster)$/.test(type) && ["replace", "delete"].includes(change),
  );
  return (pool?: string): { effect: Effect; blamed: string[] } => {
    const change = nodes.find((each) => each.pool === pool && each.role !== "gkeCluster");
    if (change) {
      const effect =
        replacesCluster && change.disruption === "replaced" ? "replacesCluster" : EFFECTS[change.disruption];
      return { effect, blamed: change.causes.map(({ key }) => key) };
    }
    const blamed = restarts.filter((each) => [undefined, pool].includes(each.pool)).flatMap(({ keys }) => keys);
    if (blamed.length > 0) return { effect: "restartsRay", blamed };
    const isUpdated = preview.steps.some(
      (step) =>
        step.change !== "same" &&
        (holdsNodes(step) || NODE_PART.test(step.type)) &&
        step.name.split("-").includes(pool ?? "head"),
    );
    return { effect: isUpdated ? "updates" : "none", blamed };
  };
}

type Outcome = ReturnType<Awaited<ReturnType<typeof previewOf>>>;

/** Nothing where the preview does as described, and the summary names the key behind any disruption. */
function mismatch(key: string, described: Effect, { effect, blamed }: Outcome): string[] {
  if (effect !== (described === "unused" ? "none" : described)) return [`${key}: ${effect}, and not ${described}`];
  const isBlamed = blamed.some((each) => each.startsWith(key) || key.startsWith(each));
  return isBlamed || HARMLESS.includes(effect) ? [] : [`${key}: the summary blames [${blamed}]`];
}

for (const platform of ["azure", "gcp", "gke"] as const) {
  describe(`an edit on ${platform} does what the schema says`, () => {
    const sandbox = Sandbox.forSuite();
    const folder = `${sandbox.root}/files`;
    const edits = sampleEdits(platform, folder);
    const kinds: NodeKind[] = platform === "gke" ? ["group"] : ["single", "group"];
    // A container would grow a disk that is left to the defaults.
    const sized = { diskSizeGiB: 200 };
    const onMachines = {
      ray: { fileMounts: { "/files": folder } },
      storage: { a: { kind: "files", existing: "nfs.example.com:/a" } },
      head: sized,
      pools: { single: sized, group: sized },
    };
    const base = merged(baseSpec(platform), platform === "gke" ? {} : onMachines);
    const effectsOf = ({ traits }: SampleEdit) => kinds.map((kind) => effectOf(traits, platform, kind));

    // A `gke` section makes a GKE cluster, and that has no head and no Ray.
    const foreign = platform === "gke" ? /^(head|ray)\./ : /^gke\./;
    const clusterEdits = edits.cluster.filter((edit) => !foreign.test(edit.key) && effectsOf(edit)[0] !== "refused");
    // Beside the key that it acts through, an edit would not show. And a security group takes no inbound rules.
    const needsOwnPreview = ({ key, traits }: SampleEdit) =>
      platform !== "gke" && (traits.through !== undefined || key === "network.securityGroup");
    const together = (effects: Effect[]) =>
      clusterEdits.filter((edit) => !needsOwnPreview(edit) && effectsOf(edit).every((each) => effects.includes(each)));
    const [harmless, restarting] = [together(HARMLESS), together(["restartsRay"])];
    let baseIsUp: Promise<unknown> | undefined;
    const previewAfter = async (all: SampleEdit[]) => {
      await (baseIsUp ??= sandbox.up(withSpec(sandbox, base)));
      return previewOf(sandbox, merged(base, ...all.map(({ after }) => after)));
    };

    before(() => prepare(sandbox, platform));

    it("for the cluster's keys that disturb no node", async () => {
      const on = await previewAfter(harmless);
      for (const pool of [undefined, ...kinds]) assert.ok(HARMLESS.includes(on(pool).effect), JSON.stringify(on(pool)));
    });

    if (restarting.length > 0) {
      it("for the cluster's keys that restart Ray", async () => {
        const on = await previewAfter(restarting);
        assert.deepEqual(
          restarting.flatMap(({ key }) => mismatch(key, "restartsRay", on())),
          [],
        );
      });
    }

    // The two files of a key pair change together, and so share a preview.
    const others = clusterEdits.filter((edit) => !harmless.includes(edit) && !restarting.includes(edit));
    const previews = new Map<string, ReturnType<typeof previewOf>>();
    for (const edit of others) {
      it(`for ${edit.key}`, async () => {
        const id = JSON.stringify(edit.after);
        const on = await previews.set(id, previews.get(id) ?? previewAfter([edit])).get(id)!;
        const key = edit.traits.through ? edit.key.replace(/\w+$/, edit.traits.through) : edit.key;
        assert.deepEqual(
          kinds.flatMap((kind) => mismatch(key, effectOf(edit.traits, platform, kind), on(kind))),
          [],
        );
      });
    }

    it("for each key of a pool", async () => {
      const cases = kinds.flatMap((kind) => {
        // Pulumi's only TPU is a head.
        const possible = edits.pool.filter(({ key }) => kind === "group" || !key.startsWith("gcp.tpu."));
        const all = possible.map((edit) => ({ ...edit, kind, effect: effectOf(edit.traits, platform, kind) }));
        const unused = all.filter(({ effect }) => effect === "unused");
        const [before, after] = (["before", "after"] as const).map((side) => merged(...unused.map((e) => e[side])));
        const used = all.filter(({ effect }) => effect !== "unused" && effect !== "refused");
        return [...used, { key: "all that are unused", kind, effect: "unused" as const, before, after }];
      });
      const specAt = (side: "before" | "after") => {
        const pools = cases.map((each, index) => {
          const isKindOfGroup = each.key === "kind" && each.kind === "group";
          const values = each[isKindOfGroup ? (side === "before" ? "after" : "before") : side];
          return [`p${index}`, merged(baseSpec(platform).pools[each.kind], values)];
        });
        return merged(base, { pools: Object.fromEntries(pools) });
      };
      await sandbox.up({ ...withSpec(sandbox, specAt("before")), env: ONE_CHECKPOINT });
      addImage(sandbox, platform, "next-2");
      const on = await previewOf(sandbox, specAt("after"));
      assert.deepEqual(
        cases.flatMap(({ key, kind, effect }, index) =>
          mismatch(`pools.p${index}.${key}`, effect, on(`p${index}`)).map((text) => `${kind} ${text}`),
        ),
        [],
      );
    });
  });
}

describe("an edit of a TPU head does what the schema says", () => {
  const sandbox = Sandbox.forSuite();
  const edits = sampleEdits("gcp").pool.filter(({ key }) => key.startsWith("gcp.tpu."));
  const head = { size: "V4", gcp: merged(...edits.map(({ before }) => before.gcp)) };
  const base = merged(baseSpec("gcp"), { head, pools: null });

  before(() => sandbox.up(withSpec(sandbox, base)));

  for (const { key, traits, after } of edits) {
    it(`for ${key}`, async () => {
      const on = await previewOf(sandbox, merged(base, { head: { gcp: after.gcp } }));
      assert.deepEqual(mismatch(`head.${key}`, effectOf(traits, "gcp", "single"), on()), []);
    });
  }
});
