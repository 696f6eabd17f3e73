// How a spec names a secret in Secret Manager, and an image in Artifact Registry.
import { groupsWithNodes } from "../node-groups";
import type { ImageName } from "../secrets/images";
import type { SecretStore } from "../secrets/secret-store";

export interface ManagedSecret {
  /** `projects/<project>/secrets/<name>` */
  path: string;
  /** A number, an alias or `latest`. */
  version: string;
}

const SECRET =
  /^(?:\/\/secretmanager\.googleapis\.com\/)?(?<path>projects\/[a-z0-9][a-z0-9.:-]*\/secrets\/[\w-]{1,255})(?:\/versions\/(?<version>[\w-]{1,63}))?\/?$/;

/** Artifact Registry serves each of these hosts from a repository of the host's name, in this location. */
const GCR_LOCATIONS: Record<string, string> = {
  "gcr.io": "us",
  "us.gcr.io": "us",
  "eu.gcr.io": "europe",
  "asia.gcr.io": "asia",
};

/** Google's own images, which need no role and no log-in. */
const PUBLIC_PROJECTS =
  /^(deeplearning-platform-release|vertex-ai|cloud-aiplatform|cloud-tpu-images|tpu-pytorch-releases)$/;

export function parseManagedSecret(reference: string): ManagedSecret | undefined {
  const { path, version = "latest" } = SECRET.exec(reference.trim())?.groups ?? {};
  return path ? { path, version } : undefined;
}

/** The path of the repository that holds an image, unless it is elsewhere or known to be public. */
export function artifactRepositoryOf({ host, repository }: ImageName): string | undefined {
  // The project example.com:lab stands in an image's name as example.com/lab.
  const [project = "", first, ...rest] = repository.replace(/^([^/]+\.[^/]+)\//, "$1:").split("/");
  if (!first || PUBLIC_PROJECTS.test(project)) return undefined;
  if (Object.hasOwn(GCR_LOCATIONS, host))
    return `projects/${project}/locations/${GCR_LOCATIONS[host]}/repositories/${host}`;
  const location = /^([a-z0-9-]+)-docker\.pkg\.dev$/.exec(host)?.[1];
  return location && rest.length > 0 ? `projects/${project}/locations/${location}/repositories/${first}` : undefined;
}

export const secretManager: SecretStore = {
  parse: parseManagedSecret,
  forms:
    "the path of a global secret in Secret Manager, projects/PROJECT/secrets/NAME with or without /versions/VERSION",
  signInVariables: /^GOOGLE_APPLICATION_CREDENTIALS$/,
  checkNodes(spec, report) {
    for (const { path, node } of groupsWithNodes(spec)) {
      if (node.gcp.scopes?.some((scope) => /(^|\/)cloud-platform$/.test(scope)) ?? true) continue;
      report.error(
        [...path, "gcp", "scopes"],
        "do not let a node read secrets, whatever its roles; add cloud-platform",
      );
    }
  },
};
