import { Metadata, ServerCredentials, status } from "@grpc/grpc-js";
import { type PluginAttach, PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import { ResourceProviderService } from "@pulumi/pulumi/proto/provider_grpc_pb";
import * as rpc from "@pulumi/pulumi/proto/provider_pb";
import { Any } from "google-protobuf/google/protobuf/any_pb";
import { Empty } from "google-protobuf/google/protobuf/empty_pb";
import { Struct } from "google-protobuf/google/protobuf/struct_pb";
import { BinaryWriter } from "google-protobuf";
import { randomBytes } from "node:crypto";
import type { Socket } from "node:net";
import type { Json } from "../cloud/json";
import type { World } from "../cloud/world";
import { DetailedError, unaryServer } from "../grpc";
import {
  type Diff,
  InvalidInputs,
  PartialFailure,
  type Plugin,
  type ResourceType,
  type ShowStatus,
  type Stored,
} from "./provider";
import { statusDisplay } from "./status";
import { reveal } from "./values";

/** The engine warns when a plugin is older than the SDK that asks for it. A stand-in serves any. */
const VERSION = "999.0.0";

const toJson = (struct: Struct | undefined): Json => struct?.toJavaScript() ?? {};
const toStruct = (json: Json): Struct => Struct.fromJavaScript(JSON.parse(JSON.stringify(json)));
const nameOf = (urn: string): string => urn.split("::").slice(3).join("::");

function stored(id: string, inputs: Struct | undefined, outputs: Struct | undefined): Stored {
  return { id, inputs: toJson(inputs), outputs: toJson(outputs) };
}

/** Speaks Pulumi's provider protocol on one connection from the engine. */
export function attachProvider(socket: Socket, plugin: Plugin, world: World): void {
  let provider = plugin.configure({}, world);
  let displayFor: (urn: string) => ShowStatus;

  function simulated<T>(token: string, known: Record<string, T> = {}): T {
    const found = known[token];
    if (found) return found;
    throw new Error(`The sandbox does not simulate ${token}. It has: ${Object.keys(known).join(", ") || "none"}.`);
  }
  const typeOf = (request: { getUrn(): string }): ResourceType =>
    simulated(request.getUrn().split("::")[2]?.split("$").at(-1) ?? "", provider.resources);

  const server = unaryServer(ResourceProviderService, {
    attach(request: PluginAttach) {
      displayFor = statusDisplay(request.getAddress());
      return new Empty();
    },
    cancel: () => new Empty(),
    getPluginInfo: () => new PluginInfo().setVersion(VERSION),
    checkConfig: (request: rpc.CheckRequest) => new rpc.CheckResponse().setInputs(request.getNews()),
    diffConfig: () => new rpc.DiffResponse(),
    configure(request: rpc.ConfigureRequest) {
      provider = plugin.configure(reveal(toJson(request.getArgs())) as Json, world);
      return new rpc.ConfigureResponse().setSupportspreview(true).setAcceptsecrets(plugin.acceptsSecrets ?? false);
    },
    async invoke(request: rpc.InvokeRequest) {
      const result = await simulated(request.getTok(), provider.functions)(toJson(request.getArgs()));
      return new rpc.InvokeResponse().setReturn(toStruct(result));
    },
    check: (request: rpc.CheckRequest) => check(typeOf(request), request),
    diff(request: rpc.DiffRequest) {
      const old = stored(request.getId(), request.getOldInputs(), request.getOlds());
      return diffResponse(typeOf(request).diff(old, toJson(request.getNews()), request.getIgnorechangesList()));
    },
    create: (request: rpc.CreateRequest) => create(typeOf(request), request, displayFor(request.getUrn())),
    read: (request: rpc.ReadRequest) => read(typeOf(request), request),
    update: (request: rpc.UpdateRequest) => update(typeOf(request), request, displayFor(request.getUrn())),
    async delete(request: rpc.DeleteRequest) {
      await typeOf(request).delete?.(stored(request.getId(), request.getOldInputs(), request.getProperties()));
      return new Empty();
    },
  });
  server.createConnectionInjector(ServerCredentials.createInsecure()).injectConnection(socket);
}

function check(type: ResourceType, request: rpc.CheckRequest): rpc.CheckResponse {
  const inputs = toJson(request.getNews());
  const seed = request.getRandomseed_asU8();
  const suffix = Buffer.from(seed.length > 0 ? seed : randomBytes(32)).toString("hex");
  const context = { name: nameOf(request.getUrn()), oldInputs: toJson(request.getOlds()), suffix };
  try {
    return new rpc.CheckResponse().setInputs(toStruct(type.check?.(inputs, context) ?? inputs));
  } catch (error) {
    if (!(error instanceof InvalidInputs)) throw error;
    const failures = error.failures.map((f) => new rpc.CheckFailure().setProperty(f.property).setReason(f.reason));
    return new rpc.CheckResponse().setInputs(request.getNews()).setFailuresList(failures);
  }
}

function diffResponse({ changes, deleteBeforeReplace = false }: Diff): rpc.DiffResponse {
  const { Kind } = rpc.PropertyDiff;
  const { DIFF_NONE, DIFF_SOME } = rpc.DiffResponse.DiffChanges;
  const inPlace = { add: Kind.ADD, update: Kind.UPDATE, delete: Kind.DELETE };
  const replacing = { add: Kind.ADD_REPLACE, update: Kind.UPDATE_REPLACE, delete: Kind.DELETE_REPLACE };
  const topKeys = (some: Diff["changes"]): string[] => [
    ...new Set(some.map(({ path }) => path.replace(/[.[].*/s, ""))),
  ];
  const response = new rpc.DiffResponse()
    .setChanges(changes.length > 0 ? DIFF_SOME : DIFF_NONE)
    .setDiffsList(topKeys(changes))
    .setReplacesList(topKeys(changes.filter((change) => change.replaces)))
    .setDeletebeforereplace(deleteBeforeReplace)
    .setHasdetaileddiff(true);
  for (const { path, kind, replaces } of changes) {
    const detail = new rpc.PropertyDiff().setKind((replaces ? replacing : inPlace)[kind]).setInputdiff(true);
    response.getDetaileddiffMap().set(path, detail);
  }
  return response;
}

async function create(type: ResourceType, request: rpc.CreateRequest, show: ShowStatus): Promise<rpc.CreateResponse> {
  const inputs = toJson(request.getProperties());
  if (request.getPreview()) return new rpc.CreateResponse().setProperties(toStruct(type.preview(inputs)));
  const { id, outputs } = await type.create(inputs, nameOf(request.getUrn()), show).catch(reportWhatIsLeft(inputs));
  return new rpc.CreateResponse().setId(id).setProperties(toStruct(outputs));
}

async function read(type: ResourceType, request: rpc.ReadRequest): Promise<rpc.ReadResponse> {
  const old = stored(request.getId(), request.getInputs(), request.getProperties());
  const now = type.read ? await type.read(old) : old;
  if (!now) return new rpc.ReadResponse();
  return new rpc.ReadResponse().setId(now.id).setInputs(toStruct(now.inputs)).setProperties(toStruct(now.outputs));
}

async function update(type: ResourceType, request: rpc.UpdateRequest, show: ShowStatus): Promise<rpc.UpdateResponse> {
  const old = stored(request.getId(), request.getOldInputs(), request.getOlds());
  const inputs = toJson(request.getNews());
  if (request.getPreview()) return new rpc.UpdateResponse().setProperties(toStruct(type.preview(inputs, old)));
  if (!type.update) throw new Error(`${request.getUrn()} cannot be updated in place.`);
  const outputs = await type.update(old, inputs, request.getIgnorechangesList(), show).catch(reportWhatIsLeft(inputs));
  return new rpc.UpdateResponse().setProperties(toStruct(outputs));
}

/** Tells the engine of a resource that exists although its step failed, as a google.rpc.Status in the trailers. */
function reportWhatIsLeft(inputs: Json): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof PartialFailure)) throw error;
    const failure = new rpc.ErrorResourceInitFailed()
      .setId(error.left.id)
      .setProperties(toStruct(error.left.outputs))
      .setInputs(toStruct(inputs))
      .setReasonsList([error.message]);
    const detail = new Any();
    detail.pack(failure.serializeBinary(), "pulumirpc.ErrorResourceInitFailed");
    const message = new BinaryWriter();
    message.writeInt32(1, status.UNKNOWN);
    message.writeString(2, error.message);
    message.writeBytes(3, detail.serializeBinary());
    const metadata = new Metadata();
    metadata.add("grpc-status-details-bin", Buffer.from(message.getResultBuffer()));
    throw new DetailedError(error.message, metadata);
  };
}
