import type { Report } from "../findings";
import { isGke } from "../gke/cluster";
import { elasticPools } from "../node-groups";
import { suggestName } from "../suggest";
import type { Cloud, ClusterSpec } from "../types";
import { keyVault } from "../azure/secrets";
import { secretManager } from "../gcp/secrets";
import { pulledImages, registryHost } from "./images";
import type { SecretStore } from "./secret-store";

/**
 * To a worker that Ray launches, all variables travel in one argument of `ssh`, which Linux limits to 128 KiB. Quoting
 * makes some 50 bytes of each apostrophe.
 */
const MOST = { variables: 100, bytes: 16 * 1024, apostrophes: 500 };
const RESERVED =
  /^(_|BASH\w*|SHELLOPTS|E?UID|PPID|IFS|HOME|ADMIN|VARIABLES_FILE|MUSTER_COMMAND|RAY_(HEAD_IP|AUTH_MODE|NODE_TYPE_NAME|CLOUD_INSTANCE_ID))$/;

const STORES: Record<Cloud, SecretStore> = { azure: keyVault, gcp: secretManager };

function checkNames(spec: ClusterSpec, section: "env" | "secrets", report: Report): void {
  const names = Object.keys(spec[section] ?? {});
  if (names.length > MOST.variables)
    return report.error([section], `got ${names.length} variables; use up to ${MOST.variables}`);
  for (const name of names) {
    const path = [section, name];
    if (!/^[A-Za-z_]\w{0,127}$/.test(name))
      report.error(path, "is no variable's name; use up to 128 letters, digits and underscores, and no digit first");
    else if (RESERVED.test(name)) report.error(path, "is set by the shell or by Muster; choose another name");
    else if (STORES[spec.cloud].signInVariables.test(name) && elasticPools(spec).length > 0)
      report.warn(path, "also decides how Ray's autoscaler signs in to the cloud; give it to jobs under another name");
  }
}

function checkEnv({ env = {} }: ClusterSpec, report: Report): void {
  const text = Object.entries(env).flat().join("");
  const sizes = { bytes: Buffer.byteLength(text), apostrophes: text.split("'").length - 1 };
  const over = (["bytes", "apostrophes"] as const).find((unit) => sizes[unit] > MOST[unit]);
  if (over)
    return report.error(["env"], `got ${sizes[over]} ${over}; use up to ${MOST[over]}, and send more as a file`);
  for (const [name, value] of Object.entries(env)) {
    const extendsItself = [...value.matchAll(/\$\{?(\w+)/g)].some(([, other]) => other === name);
    const remedy = "write it out, or export it to ~/.bashrc in a setup command";
    if (value.includes("\0")) report.error(["env", name], "holds a zero byte, which no variable can; use Base64");
    else if (extendsItself)
      report[name === "PATH" ? "error" : "warn"](["env", name], `stays text, so $${name} is not expanded; ${remedy}`);
  }
}

function checkSecrets(spec: ClusterSpec, report: Report): void {
  const { env = {}, secrets = {} } = spec;
  const store = STORES[spec.cloud];
  for (const [name, reference] of Object.entries(secrets)) {
    // What stands here by mistake may be the secret itself, so it is not shown.
    if (!store.parse(reference, spec.region))
      report.error(["secrets", name], `is no reference to a secret; give ${store.forms}, and never the value`);
    if (Object.hasOwn(env, name)) report.error(["env", name], "is under secrets too; keep one of the two");
  }
  if (Object.keys(secrets).length > 0) store.checkNodes?.(spec, report);
}

function checkLogins(spec: ClusterSpec, report: Report): void {
  const names = Object.keys(spec.secrets ?? {});
  const hosts = pulledImages(spec).map(({ host }) => host);
  for (const [host, { secret }] of Object.entries(spec.ray?.docker?.logins ?? {})) {
    const path = ["ray", "docker", "logins", host];
    if (!/^[a-z0-9][a-z0-9.-]*(:\d+)?$/i.test(host))
      report.error(path, "name a registry by its host alone, as ghcr.io");
    else if (hosts.length > 0 && !hosts.includes(registryHost(host)))
      report.warn(path, "has no effect, since no image is in this registry");
    if (secret === "" || names.includes(secret)) continue;
    const remedy = names.length > 0 ? suggestName(secret, names) : "add one, and give its name here";
    report.error([...path, "secret"], `is not the name of one of the secrets; ${remedy}`);
  }
}

export function checkVariables(spec: ClusterSpec, report: Report): void {
  for (const section of ["env", "secrets"] as const) {
    if (!isGke(spec)) checkNames(spec, section, report);
    else if (Object.keys(spec[section] ?? {}).length > 0)
      report.error([section], "cannot reach the pods of a GKE cluster; remove this, and set it in their manifests");
  }
  if (isGke(spec)) return;
  checkEnv(spec, report);
  checkSecrets(spec, report);
  checkLogins(spec, report);
}
