import * as pulumi from "@pulumi/pulumi";
import { ClusterBoot, RayRuntime, refuseStaleSshAgent } from "../boot";
import type { OutputValues, StackOutputs } from "../cloud/stack-outputs";
import { builderFor } from "../clouds";
import type { BuildContext } from "../pulumi/builder";
import type { ClusterSpec } from "../spec";
import type { Tree } from "../spec/tree";
import { recordIntents, transformLast } from "../pulumi/intent";
import { onceConstructed } from "../pulumi/ordering";
import { peek } from "../pulumi/peek";
import { withPlainStackTraces } from "../pulumi/plain-stack-traces";
import { SpecInputs } from "../pulumi/spec-inputs";
import { StackId } from "../pulumi/stack-id";
import { type AcceptedSpec, acceptSpec } from "./accept-spec";
import { watchBoot } from "./boot-watch";
import { Cost } from "./cost";
import { eachOutput, outputValues } from "./outputs";
import { Plan } from "./plan";
import { guardPower, startPowerLookUp } from "./power-guard";
import type { ClusterSpecArgs } from "./spec-args";

export interface ClusterArgs {
  /** The path of a Ray cluster file, a Kubeflow deployment config or a Muster spec. Default: none. */
  file?: string;
  /** A Muster spec to lay over the file, key by key, or the whole spec when there is no file. */
  spec?: ClusterSpecArgs;
}

/** A whole cluster on Azure or GCP: its network, identities, nodes and cleanup, with Ray running where it has a head. */
export class Cluster extends pulumi.ComponentResource {
  /** For other resources of the same program. */
  readonly outputs: StackOutputs;
  /** Make this the program's export, and the `muster` commands and other stacks can work with its stack. */
  readonly stackOutputs: Promise<Partial<OutputValues>>;

  constructor(name: string, args: ClusterArgs, opts?: pulumi.ComponentResourceOptions) {
    const mayHaveProvider = Boolean(opts?.provider ?? opts?.providers ?? opts?.parent);
    const accept = (inputs: SpecInputs, fallback?: Tree): AcceptedSpec =>
      acceptSpec(args.file, inputs, mayHaveProvider, fallback);
    // What is plain is judged at once, and the whole again when its inputs have their values.
    const pending = SpecInputs.in(args.spec);
    const accepted = accept(pending);
    super("muster:index:Cluster", name, {}, opts);
    this.stackOutputs = pending.resolved().then(async (inputs) => {
      try {
        const reload = (fallback: Tree): ClusterSpec => accept(inputs, fallback).spec;
        return await this.build(inputs.paths.length > 0 ? accept(inputs) : accepted, {
          name,
          parent: this,
          inputs,
          reload,
          hasPrerequisites: Boolean(opts?.dependsOn) || mayHaveProvider || inputs.paths.length > 0,
        });
      } catch (error) {
        throw inputs.concealError(error);
      }
    });
    this.outputs = eachOutput(this.stackOutputs);
  }

  protected override initialize(): Promise<unknown> {
    return onceConstructed(() => this.stackOutputs);
  }

  private async build(accepted: AcceptedSpec, given: BuildContext): Promise<Partial<OutputValues>> {
    for (const warning of accepted.warnings) void pulumi.log.warn(warning);
    // What the cluster depends on must be there before the cloud is read.
    await peek(this.urn);
    const asChild = { parent: this };
    const { name, inputs } = given;
    const ownId = new StackId(name, asChild);
    const stackId = accepted.spec.stackId ?? (await ownId.text());
    const reload = (fallback: Tree): ClusterSpec => ({ ...given.reload(fallback), stackId });
    const takesOver = accepted.spec.stackId !== undefined;
    let runs: Promise<boolean> | undefined;
    const context: BuildContext = {
      ...given,
      dependsOn: [ownId],
      takesOver,
      reload,
      onLocated: (located, session) => void (runs = startPowerLookUp(located, session)),
    };
    const builder = builderFor(accepted.spec);
    const survey = await builder.survey({ ...accepted.spec, stackId }, context);

    const { spec } = survey;
    await refuseStaleSshAgent(spec);
    const intents = builder.intents(survey, context);
    await guardPower(survey, runs, intents.signIn, this);
    transformLast(this, recordIntents(spec, intents, takesOver));
    const outputs = withPlainStackTraces(() => {
      const cost = new Cost(name, { spec, signIn: intents.signIn }, asChild);
      let boot: ClusterBoot | undefined;
      const cluster = builder.declare(
        survey,
        { ...context, dependsOn: [ownId, cost] },
        () => (boot = new ClusterBoot(name, { spec, inputs }, asChild)),
      );
      new Plan(name, { spec, inputs }, asChild);
      const ray = spec.ray && boot && new RayRuntime(name, { spec, inputs, boot, cluster }, asChild);
      watchBoot(name, { spec, cluster, signIn: intents.signIn }, this);
      return outputValues({ spec, inputs, cluster, keyPair: boot?.keyPair, ray });
    });
    this.registerOutputs(outputs);
    return outputs;
  }
}
