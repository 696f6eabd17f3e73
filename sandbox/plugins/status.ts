import { credentials } from "@grpc/grpc-js";
import { EngineClient } from "@pulumi/pulumi/proto/engine_grpc_pb";
import { LogRequest, LogSeverity } from "@pulumi/pulumi/proto/engine_pb";
import type { ShowStatus } from "./provider";

/** By a resource's URN, sends the engine at `address` what it shows beside that resource and then forgets. */
export function statusDisplay(address: string): (urn: string) => ShowStatus {
  let engine: EngineClient | undefined;
  return (urn) => (message) => {
    const request = new LogRequest().setSeverity(LogSeverity.INFO).setUrn(urn).setMessage(message).setEphemeral(true);
    const client = (engine ??= new EngineClient(address, credentials.createInsecure()));
    // An engine that has been interrupted shows nothing more.
    return new Promise((resolve) => client.log(request, () => resolve()));
  };
}
