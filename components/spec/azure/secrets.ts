// How a spec names a secret in Key Vault, and an image in Azure Container Registry.
import type { ImageName } from "../secrets/images";
import type { SecretStore } from "../secrets/secret-store";

export interface VaultSecret {
  vault: string;
  name: string;
  version?: string;
  /** Such as `vault.azure.net`. A token is issued for it. */
  domain: string;
  /** Known where the spec gives the secret by its id. */
  vaultId?: string;
}

const VAULT = String.raw`(?<vault>[a-z][a-z0-9-]{2,23})`;
const NAME = String.raw`(?<name>[a-z0-9-]{1,127})`;
const DOMAIN = String.raw`(?<domain>vault\.(?:azure\.net|azure\.cn|usgovcloudapi\.net))`;
const FORMS = [
  String.raw`https://${VAULT}\.${DOMAIN}(?::443)?/secrets/${NAME}(?:/(?<version>[0-9a-f]{32}))?`,
  String.raw`(?<vaultId>/subscriptions/[\w-]+/resourceGroups/[^/\s]+/providers/Microsoft\.KeyVault/vaults/${VAULT})/secrets/${NAME}`,
].map((form) => new RegExp(`^${form}/?$`, "i"));

function vaultDomainIn(region: string): string {
  if (/^china/i.test(region)) return "vault.azure.cn";
  return /^us ?(gov|dod)/i.test(region) ? "vault.usgovcloudapi.net" : "vault.azure.net";
}

export function parseVaultSecret(reference: string, region: string): VaultSecret | undefined {
  const found = FORMS.map((form) => form.exec(reference.trim())?.groups).find(Boolean);
  const { vault, name, version, vaultId, domain = vaultDomainIn(region) } = found ?? {};
  if (!vault || !name) return undefined;
  return { vault: vault.toLowerCase(), name, version, vaultId, domain: domain.toLowerCase() };
}

/** The registry's name. Its host may carry a hash after that. */
export function containerRegistryOf({ host }: ImageName): string | undefined {
  return /^([a-z0-9]+)(?:-[a-z0-9]+)?\.azurecr\.(?:io|cn|us)$/.exec(host)?.[1];
}

export const keyVault: SecretStore = {
  parse: parseVaultSecret,
  forms:
    "a Key Vault secret's URL, https://VAULT.vault.azure.net/secrets/NAME with or without a version, or its resource id",
  signInVariables: /^AZURE_CLIENT_(ID|SECRET|CERTIFICATE_PATH)$/,
};
