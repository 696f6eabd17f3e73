import assert from "node:assert/strict";
import { changesIn } from "../support/previews";
import { type Loose, Sandbox } from "../support/sandbox";

const CLOUDS = [
  { cloud: "azure", region: "westus2", size: "Standard_D2s_v5", tagsAt: "tags" },
  { cloud: "gcp", region: "us-west1", size: "n2-standard-2", tagsAt: "labels" },
];

for (const { size, tagsAt, ...place } of CLOUDS) {
  describe(`a data disk on ${place.cloud}`, () => {
    const sandbox = Sandbox.forSuite();
    const pools = { one: { size, kind: "vms", count: 1, disks: { data: { sizeGiB: 32 } } } };
    sandbox.settings.file = sandbox.write("cluster.json", JSON.stringify({ name: "demo", ...place, pools }));
    const birth = () =>
      sandbox.resources(/\/disks\/.*-data$/).map((disk) => disk.properties?.timeCreated ?? disk.id)[0];
    const tag = (keep: string) =>
      sandbox.editCloud(({ resources }) => {
        Object.values(resources).find(({ name }: Loose) => name?.endsWith("-data"))[tagsAt]["muster-keep"] = keep;
      });

    it("is not replaced on request once it is tagged to keep, and is once the tag is off", async () => {
      await sandbox.up();
      const born = birth();
      const args = ["--replace", sandbox.state().find(({ type }) => type.endsWith(":Disk")).urn];
      tag("true");
      assert.match(
        (await sandbox.up({ args, fails: true })).output,
        /-data is tagged muster-keep, and Pulumi was about/,
      );
      assert.equal(birth(), born);
      tag("false");
      const { code, output } = await sandbox.start(["pulumi", "up", "--yes", "--skip-preview", ...args]).result;
      if (code !== 0) {
        assert.match(output, /Run `muster repair`/);
        await sandbox.muster(["repair", "--yes"]);
        await sandbox.up({ args });
      }
      assert.ok(birth() && birth() !== born);
    });

    it("comes back after a `destroy` that failed to delete it, by the repair that `up` names", async () => {
      const born = birth();
      sandbox.setFaults({ method: "DELETE", path: "/disks/.*-data", status: 400 });
      await sandbox.destroy({ fails: true });
      sandbox.setFaults();
      assert.match((await sandbox.up({ fails: true })).output, /made \S+-data, .* Run `muster repair`/);
      await sandbox.muster(["repair", "--yes"]);
      await sandbox.up();
      assert.equal(birth(), born);
      assert.deepEqual(changesIn(await sandbox.preview()), []);
    });
  });
}
