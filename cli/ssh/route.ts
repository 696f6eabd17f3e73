// How to reach a node. It is read from the stack's state, since logs matter most after a failed `up`, which leaves no outputs.
import * as fs from "node:fs";
import { isIP } from "node:net";
import * as path from "node:path";
import { hostKeyIn, type Login, loginIn } from "../../components/boot/login";
import type { ClusterOutputs } from "../../components/cloud/stack-outputs";
import type { ClusterNode, ClusterOperations } from "../../components/operations";
import type { SshLogin, SshRoute } from "../../components/remote/ssh-arguments";
import { isEncrypted, outputsIn, stackConfig, type StackOptions, type StackResource, stackResources } from "../stack";
import type { LoginFlags } from "./flags";

export interface Route extends SshRoute {
  /** The stack's outputs. Secrets are among them, unless the user has logged in with a key of their own. */
  outputs: Outputs;
  leadsToHead: boolean;
  needsToken: boolean;
  /** The stack's proxy command is a secret, and the user has given none. */
  lacksProxy: boolean;
  /** Where it was looked up in the cloud. */
  node?: ClusterNode;
}

type Outputs = Partial<ClusterOutputs>;
type Access = Omit<SshLogin, "host"> & { host?: string };

const NO_NODE = "This stack has no node to log in to. Run `pulumi up` first, or choose another with --stack.";

/** The login with which `up` last reached the head. */
function recordedLogin(resources: StackResource[], outputs: Outputs): Login | undefined {
  const logins = (step: string): Login[] =>
    resources
      .filter(({ urn }) => urn.includes("muster:index:RayRuntime$command:") && urn.endsWith(`-${step}`))
      .map(({ inputs = {}, outputs }) => ({ hostKey: hostKeyIn(String(outputs?.stdout)), ...loginIn(inputs) }));
  const all = [...logins("bundle"), ...logins("host-key")];
  // A program may hold several clusters, and exports the outputs of one.
  return all.find(({ host }) => host === (outputs.headPublicIp ?? outputs.headPrivateIp)) ?? all[0];
}

/** Where Muster has never logged in, as in a cluster without Ray, the outputs and the config say how. */
async function configuredAccess(outputs: Outputs, options: StackOptions): Promise<Access> {
  if (outputs.sshUser === undefined) throw new Error(NO_NODE);
  const { specSources } = await import("../operations/configured.js");
  const { loadSpec } = await import("../../components/spec/index.js");
  const { privateKeyFile, proxyCommand } = loadSpec(specSources(await stackConfig(options))).cluster?.access ?? {};
  const host = outputs.headPublicIp ?? outputs.headPrivateIp;
  return { host, user: outputs.sshUser, privateKey: outputs.sshPrivateKey, privateKeyFile, proxyCommand };
}

function ownAccess({ sshUser: user, sshHostKey: hostKey, headPublicIp, headPrivateIp }: Outputs, key: string): Access {
  if (user === undefined) throw new Error(NO_NODE);
  if (!fs.existsSync(key)) throw new Error(`There is no file ${key}. Give --identity the path of your private key.`);
  return { host: headPublicIp ?? headPrivateIp, user, hostKey, privateKeyFile: path.resolve(key) };
}

async function readState({ stack, identity }: LoginFlags): Promise<StackResource[]> {
  if (identity) {
    const resources = await stackResources({ stack });
    const plain = (outputs = {}): Outputs => Object.fromEntries(Object.entries(outputs).map(blankIfSecret));
    return resources.map((resource) => ({ ...resource, outputs: plain(resource.outputs) }));
  }
  return stackResources({ stack }, true).catch((error: Error) => {
    const hint = "A colleague of access.people needs none of the stack's secrets: give --identity with your own key.";
    throw /passphrase|decrypt|secrets manager/i.test(error.message) ? new Error(`${error.message}\n${hint}`) : error;
  });
}

/** The output's name stays, so that callers can tell that the stack has it. */
function blankIfSecret([key, value]: [string, unknown]): [string, unknown] {
  return [key, isEncrypted(value) ? undefined : value];
}

/** Also takes "head", and an address. */
export async function lookUpNode(cluster: ClusterOperations, reference: string): Promise<ClusterNode> {
  const isNamed = ({ pool, privateIp, publicIp }: ClusterNode): boolean =>
    reference === "head" ? pool === null : [privateIp, publicIp].includes(reference);
  const found = (await cluster.nodes()).find(isNamed) ?? (await cluster.find(reference));
  if (found) return found;
  throw new Error(`The cluster has no node ${reference}. See \`muster nodes\`.`);
}

export class NodeNotRunning extends Error {}

function addressOf({ name, state, privateIp, publicIp }: ClusterNode, fromInside: boolean): string {
  const address = fromInside ? privateIp : (publicIp ?? privateIp);
  if (state === "running" && address) return address;
  const remedy = state === "stopped" ? "`muster start` starts it." : "See `muster nodes`.";
  throw new NodeNotRunning(`${name} cannot be reached, since it is ${state}. ${remedy}`);
}

/** Without a node, the route leads to the head. */
export async function findRoute(flags: LoginFlags, reference?: string): Promise<Route> {
  const resources = await readState(flags);
  const outputs: Outputs = outputsIn(resources);
  const found: Access = flags.identity
    ? ownAccess(outputs, flags.identity)
    : (recordedLogin(resources, outputs) ?? (await configuredAccess(outputs, flags)));
  const access = { ...found, proxyCommand: flags.proxyCommand ?? found.proxyCommand };
  const head = access.host === undefined ? undefined : { ...access, host: access.host };
  const lacksProxy = "sshProxyCommand" in outputs && !access.proxyCommand;
  const isToken = ({ urn }: StackResource): boolean => urn.includes("muster:index:RayRuntime$random:");
  const needsToken = outputs.sshUser === undefined ? resources.some(isToken) : "rayToken" in outputs;
  const facts = { outputs, needsToken, lacksProxy };

  if (reference !== undefined && !["head", access.host, outputs.headPrivateIp].includes(reference)) {
    const open = async (): Promise<ClusterOperations> => (await import("../operations/open.js")).openCluster(flags);
    const node = isIP(reference) ? undefined : await lookUpNode(await open(), reference);
    if (node?.pool !== null) {
      const host = node ? addressOf(node, head !== undefined) : reference;
      return { ...facts, leadsToHead: false, node, target: { ...access, host, hostKey: undefined }, via: head };
    }
  }
  if (!head) throw new Error("This cluster has no head. `muster ssh NODE` reaches a node that `muster nodes` lists.");
  return { ...facts, leadsToHead: true, target: head };
}
