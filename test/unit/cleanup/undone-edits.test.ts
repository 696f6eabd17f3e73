import assert from "node:assert/strict";
import { objectToEdit } from "../../../components/cleanup/harmful-edits";
import type { PlacementState } from "../../../components/cloud/cleanup-state";
import { cloudApi } from "../../../components/clouds";
import { GROUP, OWN_TAGS, useCannedCloud } from "../../support/canned-cloud";

describe("an edit that would move an Azure disk that is tagged to keep", () => {
  const cloud = useCannedCloud();
  const built: PlacementState = {
    ...{ format: 1, cloud: "azure", region: "westus2", scope: GROUP },
    cluster: { name: "demo", id: "ab12", rayName: "demo", runsRay: false },
    owned: ["data"],
    diskGroups: { data: "group" },
  };
  const tags = { ...OWN_TAGS, "muster-disk": "data", "muster-keep": "true" };
  const disk = { id: `${GROUP}/providers/Microsoft.Compute/disks/data`, name: "data", location: "westus2", tags };
  const edits = { region: { region: "eastus2" }, "resource group": { diskGroups: { data: "node-group" } } };
  const objection = (olds: PlacementState, news: PlacementState) =>
    objectToEdit(olds, news, cloudApi("azure"), cloud.options);

  for (const [key, edit] of Object.entries(edits)) {
    it(`is refused for a new ${key}, and can be undone after a run that recorded it and then failed`, async () => {
      cloud.routes["/disks"] = [disk];
      const edited = { ...built, ...edit };
      assert.match((await objection(built, edited))!, new RegExp(`With a new ${key}, .*: data\\. Undo the edit`));
      assert.equal(await objection(edited, built), undefined);
    });
  }

  for (const location of ["WestUS2", "West US 2"]) {
    it(`is not seen in a disk whose region Azure writes as ${location}`, async () => {
      cloud.routes["/disks"] = [{ ...disk, location }];
      assert.equal(await objection({ ...built, owned: ["data", "scratch"] }, built), undefined);
    });
  }
});
