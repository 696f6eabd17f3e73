// Labels that can change with no refresh, whoever else has labelled the resource.
import * as pulumi from "@pulumi/pulumi";
import { withSecretSignIn } from "../pulumi/sign-in";
import type { InputTags } from "../pulumi/spec-inputs";
import { stubFor } from "../pulumi/stub";
import { gcpSignIn } from "./sign-in";

export interface MachineLabelsArgs {
  machineId: pulumi.Input<string>;
  instanceId: pulumi.Input<string>;
  labels: InputTags;
}

const MACHINE_STUB = stubFor("machineLabels", ["diff", "create", "read", "update", "delete"]);

export class MachineLabels extends pulumi.dynamic.Resource {
  constructor(name: string, args: MachineLabelsArgs, opts?: pulumi.CustomResourceOptions) {
    const inputs = { ...args, signIn: gcpSignIn(opts?.parent).stored };
    super(MACHINE_STUB, name, inputs, withSecretSignIn(opts), "muster", "MachineLabels");
  }
}

export interface DiskLabelsArgs {
  path: string;
  diskId: pulumi.Input<string>;
  labels: InputTags;
}

const DISK_STUB = stubFor("diskLabels", ["diff", "create", "read", "update"]);

/** It also owns the labels of a disk that is taken back, of which the provider imports none. */
export class DiskLabels extends pulumi.dynamic.Resource {
  constructor(name: string, args: DiskLabelsArgs, opts?: pulumi.CustomResourceOptions) {
    const inputs = { ...args, signIn: gcpSignIn(opts?.parent).stored };
    super(DISK_STUB, name, inputs, withSecretSignIn(opts), "muster", "DiskLabels");
  }
}
