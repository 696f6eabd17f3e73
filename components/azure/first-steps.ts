import { quote } from "shlex";
import type { FirstSteps } from "../cloud/first-steps";
import type { AzureClusterSpec } from "../spec";
import { storageOf } from "../spec/storage";

/** The `azure-native` provider registers these as it writes, which is too late for Muster's own look-ups and storage. */
function resourceProviders(spec: AzureClusterSpec): string[] {
  return [
    "Microsoft.Compute",
    "Microsoft.Network",
    ...(spec.identity.existing === undefined ? ["Microsoft.ManagedIdentity"] : []),
    ...(storageOf(spec).some(({ existing }) => existing === undefined) ? ["Microsoft.Storage"] : []),
  ];
}

export const azureFirstSteps: FirstSteps<AzureClusterSpec> = {
  starter: { region: "westus2", size: "Standard_D2s_v5" },
  scopeKey: "azure.subscriptionId",
  signIn: {
    purpose: "Sign in to Azure, with its CLI (https://aka.ms/azcli)",
    commands: ["az login"],
  },
  prepareAccount(spec) {
    const { subscriptionId } = spec.azure;
    const choice = subscriptionId === undefined ? "" : ` --subscription ${quote(subscriptionId)}`;
    const name = {
      purpose: "Build in the subscription that you chose at sign-in",
      commands: ['pulumi config set azure-native:subscriptionId "$(az account show --query id --output tsv)"'],
    };
    const register = {
      purpose: "Register the resource providers that this cluster uses, unless the subscription has them",
      commands: resourceProviders(spec).map((each) => `az provider register --wait --namespace ${each}${choice}`),
    };
    return subscriptionId === undefined ? [name, register] : [register];
  },
};
