// Finds the cluster's secrets and repositories, refuses those that its nodes cannot read, and works out their grants.
import { hasStatus } from "../cloud/errors";
import { lastSegment, segmentAfter } from "../cloud/ids";
import type { AccessReview, Reader, Standing } from "../pulumi/read-access";
import type { SpecInputs } from "../pulumi/spec-inputs";
import type { GcpClusterSpec } from "../spec";
import { formatPath, type Path } from "../spec/findings";
import type { GcpRole } from "../spec/gcp/names";
import { canHaveNodes, type NodeGroup, nodeGroups, sortedEntries } from "../spec/node-groups";
import { artifactRepositoryOf, parseManagedSecret } from "../spec/gcp/secrets";
import { loginFor, type PulledImage, pulledImages } from "../spec/secrets/images";
import { chooseAccounts, type NodeAccounts, type NodeGrant } from "./accounts";
import type { GcpClient } from "./api/client";
import { DisabledForCaller, isServiceDisabled } from "./api/disabled-services";
import { holds } from "./api/grant-claims";
import { type IamBinding, type IamPolicy, readPolicy, serviceOfHolder } from "./api/iam";

export const ROLES = {
  secret: {
    reader: "roles/secretmanager.secretAccessor",
    wider: ["roles/secretmanager.admin", "roles/owner"],
    grantor: "roles/secretmanager.admin",
    toGrant: "secretmanager.secrets.setIamPolicy",
  },
  repository: {
    reader: "roles/artifactregistry.reader",
    wider: [
      "artifactregistry.writer",
      "artifactregistry.repoAdmin",
      "artifactregistry.admin",
      "viewer",
      "editor",
      "owner",
    ].map((role) => `roles/${role}`),
    grantor: "roles/artifactregistry.admin",
    toGrant: "artifactregistry.repositories.setIamPolicy",
  },
  bucket: {
    reader: "roles/storage.objectViewer",
    wider: ["roles/storage.objectUser", "roles/storage.objectAdmin", "roles/storage.admin"],
    grantor: "roles/storage.admin",
    toGrant: "storage.buckets.setIamPolicy",
  },
};

type Kind = keyof typeof ROLES;

interface Need {
  kind: Kind;
  resource: string;
  path: Path;
  /** The spec's text that names it. */
  source: string;
  groups: NodeGroup[];
  /** Default: the kind's reader. */
  role?: string;
}

/** Any other failure stops the run, since to go on without the answer could revoke a grant. */
function answerOf<T>(request: Promise<T>): Promise<T | "off" | "hidden" | "missing"> {
  return request.catch((error: unknown) => {
    if (isServiceDisabled(error)) return "off";
    if (hasStatus(error, 403) || error instanceof DisabledForCaller) return "hidden";
    return hasStatus(error, 404) ? "missing" : Promise.reject(error);
  });
}

const bindingsIn = (policy: IamPolicy | string): IamBinding[] =>
  typeof policy === "string" ? [] : (policy.bindings ?? []);

export class GcpReadAccess {
  private readonly accounts: NodeAccounts;

  constructor(
    private readonly spec: GcpClusterSpec,
    private readonly project: string,
    private readonly gcp: GcpClient,
    private readonly inputs: SpecInputs,
    private readonly review: AccessReview,
  ) {
    this.accounts = chooseAccounts(spec, project);
  }

  async grants(): Promise<NodeGrant[]> {
    const byRepository = new Map<string, [PulledImage, ...PulledImage[]]>();
    for (const image of pulledImages(this.spec).filter((each) => !loginFor(this.spec, each))) {
      const repository = artifactRepositoryOf(image);
      if (repository) byRepository.set(repository, [image, ...(byRepository.get(repository) ?? [])]);
    }
    const found = await Promise.all([
      ...sortedEntries(this.spec.secrets ?? {}).map(([name, reference]) =>
        this.forSecret(["secrets", name], reference),
      ),
      ...[...byRepository].map(([repository, images]) => this.forRepository(repository, images)),
    ]);
    return found.flat();
  }

  private async forSecret(path: Path, source: string): Promise<NodeGrant[]> {
    const secret = parseManagedSecret(source);
    const need: Need = {
      kind: "secret",
      resource: secret?.path ?? source,
      path,
      source,
      groups: nodeGroups(this.spec),
    };
    // The checks have refused any other reference that does not parse, so this one is unknown until the update.
    if (!secret) return [this.grantOf(need)];
    const version = `${secret.path}/versions/${secret.version}`;
    const found = await answerOf(this.gcp.get<{ state?: string }>("secretmanager", version));
    if (found === "off" || found === "missing") return this.absent(need, version, found);
    if (found === "hidden")
      this.review.warn(path, "cannot be checked without roles/secretmanager.viewer on the secret");
    else if (found.state !== "ENABLED")
      this.review.error(path, `${version} is ${found.state?.toLowerCase()}; name a version that is enabled`);
    return this.settle(need, await answerOf(readPolicy(this.gcp, secret.path)));
  }

  private async forRepository(resource: string, images: [PulledImage, ...PulledImage[]]): Promise<NodeGrant[]> {
    const [{ path, text: source }] = images;
    const need: Need = { kind: "repository", resource, path, source, groups: images.map(({ group }) => group) };
    const policy = await answerOf(readPolicy(this.gcp, resource));
    if (policy === "off" || policy === "missing")
      return images.some(({ isAlwaysPulled }) => isAlwaysPulled) ? this.absent(need, resource, policy) : [];
    if (policy !== "hidden" || segmentAfter(resource, "projects") === this.project) return this.settle(need, policy);
    const grant = `${ROLES.repository.reader} on ${resource}`;
    this.review.warn(
      path,
      `you may not see who can read it, so unless it is public, ask for ${grant} for the nodes' accounts`,
    );
    return [];
  }

  /** Which of the cluster's accounts get a role on somebody's bucket from the stack. */
  async holdersOnBucket(path: Path, source: string, resource: string, role: string): Promise<GcpRole[]> {
    const policy = await answerOf(readPolicy(this.gcp, resource));
    if (typeof policy === "string") {
      this.review.warn(
        path,
        `you may not see who can use it, so unless it is public, ask for ${role} for the nodes' accounts`,
      );
      return [];
    }
    const [grant] = await this.settle(
      { kind: "bucket", resource, path, source, groups: nodeGroups(this.spec), role },
      policy,
    );
    return grant?.holders ?? [];
  }

  private absent(need: Need, what: string, cause: "off" | "missing"): NodeGrant[] {
    if (this.inputs.mayNotExistYet(need.source)) return [this.grantOf(need)];
    const [service, project] = [`${serviceOfHolder(need.resource)}.googleapis.com`, segmentAfter(what, "projects")];
    const enable = `check the project, or run: gcloud services enable ${service} --project ${project}`;
    const remedy =
      cause === "off" ? `cannot be read, since its API is off; ${enable}` : "does not exist; add it, or check its name";
    this.review.error(need.path, `${what} ${remedy}`);
    return [];
  }

  private grantOf({ kind, resource, source }: Need, holders?: GcpRole[]): NodeGrant {
    return { kind, role: ROLES[kind].reader, resource: this.inputs.derive(source, resource), holders };
  }

  private async isPermitted(resource: string, permission: string): Promise<boolean> {
    const [service, body] = [serviceOfHolder(resource), { permissions: [permission] }];
    const held = await answerOf(
      service === "storage"
        ? this.gcp.get<typeof body>(service, `b/${lastSegment(resource)}/iam/testPermissions`, {
            permissions: permission,
          })
        : this.gcp.query<typeof body>(service, `${resource}:testIamPermissions`, body),
    );
    return typeof held !== "string" && Boolean(held.permissions?.includes(permission));
  }

  private async settle(need: Need, policy: IamPolicy | string): Promise<NodeGrant[]> {
    const { kind, resource, path, groups } = need;
    const { wider, grantor, toGrant } = ROLES[kind];
    const reader = need.role ?? ROLES[kind].reader;
    const [mayGrant, inProject] = await Promise.all([
      this.isPermitted(resource, toGrant),
      // A bucket's path does not name its project.
      kind === "bucket" ? "hidden" : answerOf(readPolicy(this.gcp, `projects/${segmentAfter(resource, "projects")}`)),
    ]);
    // A policy does not say who made a grant. If the caller deploys clusters but may not grant, somebody else did. A
    // caller who only reads, as in a preview, proves nothing either way.
    const isDeployers = mayGrant || !(await this.isPermitted(`projects/${this.project}`, "compute.instances.create"));
    const all = [...bindingsIn(policy), ...bindingsIn(inProject)];
    const standingOf = (member: string): Standing => {
      if (holds(bindingsIn(policy), { role: reader, member })) return isDeployers ? "granted" : "given";
      const members = [member, "allUsers", "allAuthenticatedUsers"];
      const isCovered = [reader, ...wider].some((role) => members.some((each) => holds(all, { role, member: each })));
      return isCovered ? "covered" : "lacking";
    };
    const readers = groups.flatMap((group): Reader<GcpRole>[] => {
      const email = this.accounts.emailOf(group.node);
      if (!email) return this.withoutAccount(need, group);
      const own = this.spec.identity.grants ? this.accounts.own.find((each) => each.email === email) : undefined;
      return [{ principal: email, role: own?.role, standing: standingOf(`serviceAccount:${email}`) }];
    });
    const grant = `${reader} on ${resource}`;
    return [this.grantOf(need, this.review.holdersOf({ path, grant, readers, mayGrant, grantorRole: grantor }))];
  }

  private withoutAccount({ kind, path }: Need, group: NodeGroup): never[] {
    const remedy = `set ${formatPath([...group.path, "gcp", "serviceAccount"])} to one that has ${ROLES[kind].reader}`;
    const message = `the nodes of ${formatPath(group.path)} run as no service account; ${remedy}`;
    if (canHaveNodes(group.node)) this.review[kind === "secret" ? "error" : "warn"](path, message);
    return [];
  }
}
