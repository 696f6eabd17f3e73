// Where a spec's cluster is on Azure, before any output says so.
import type { RecordRules } from "../../cloud/session";
import { groupId, scaleSetName } from "../../spec/azure/names";
import type { AzureClusterSpec } from "../../spec/types";

export const azureRecordRules: RecordRules<AzureClusterSpec> = {
  location: ({ azure: { subscriptionId, resourceGroup } }) => ({ subscriptionId, resourceGroup }),

  pool(spec, name, { kind, azure: { resourceGroupPerNode } }) {
    if (kind !== "scaleSet") return { resourceGroupPerNode };
    const group = groupId(spec.azure.subscriptionId ?? "", spec.azure.resourceGroup);
    return { groupId: `${group}/providers/Microsoft.Compute/virtualMachineScaleSets/${scaleSetName(spec, name)}` };
  },
};
