// Carries out a seed's plan as a user would, who does what each message says and no more.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { plant } from "../support/cleanup-engine";
import { freeLock, startUntilStruck } from "../support/interruptions";
import { changesIn } from "../support/previews";
import { type Loose, QUICK_START, type Result, Sandbox } from "../support/sandbox";
import { AROUND_SHARE, SHARE } from "./features";
import { rayWorkers, strangersOn } from "./others";
import { LATECOMER, type Mishap, type Plan, planOf, type Step } from "./plan";

const KEPT = /-kept$|\/disks\/[^/]+-results$/;
/** As it is, and in base64 at each of its three offsets. */
const PRIVATE_KEY = /PRIVATE KEY|UFJJVkFURSBLRV|BSSVZBVEUgS0VZ|QUklWQVRFIEtFW/;

const birthOf = (body: Loose) => body.properties?.timeCreated ?? body.creationTimestamp;

/** GCP's policies are shared, so they are judged grant by grant. */
function contentsOf(sandbox: Sandbox) {
  const all = Object.entries(sandbox.cloud().resources);
  const isPolicy = ([id]: [string, Loose]) => id.endsWith("/iamPolicy");
  const grants: string[] = all
    .filter(isPolicy)
    .flatMap(([id, { bindings = [] }]) =>
      bindings.flatMap(({ role, members }: Loose) => members.map((member: string) => `${id} ${role} ${member}`)),
    );
  return { resources: Object.fromEntries(all.filter((each) => !isPolicy(each))), grants };
}

class Lifecycle {
  readonly sandbox = new Sandbox({ env: QUICK_START, set: [] });
  /** Everything that is not the stack's, as it must stay. */
  private strangers: Record<string, Loose> = {};
  private strangersGrants: string[] = [];
  /** When each disk or share that is to be kept was made. */
  private readonly kept = new Map<string, string>();

  constructor(
    private readonly plan: Plan,
    private readonly note: (line: string) => void,
  ) {
    this.sandbox.settings.file = this.sandbox.write("cluster.json", JSON.stringify(plan.spec));
  }

  async live() {
    await this.addStrangers(async () => {
      plant(this.sandbox, strangersOn(this.plan.platform));
      await this.run(["pulumi", "stack", "ls"]);
    });
    for (const step of this.plan.steps) {
      this.note(JSON.stringify(step));
      await this.take(step);
      this.assertNothingLost();
    }
    this.note('{"do":"destroy"}');
    await this.run(this.engine("destroy"));
    this.assertNothingLost();
    this.assertNothingLeft();
  }

  private async take(step: Step) {
    const { sandbox } = this;
    switch (step.do) {
      case "up":
        sandbox.settings.set!.push(...step.set);
        return this.disturb("up", step.mishap);
      case "destroy":
        return this.disturb("destroy", step.mishap);
      case "bring it up":
        return this.bringUp();
      case "launch Ray's workers":
        return plant(sandbox, rayWorkers(sandbox.state().find(({ type }) => type.endsWith(":Cleanup")).inputs));
      case "try an edit that is refused": {
        const before = sandbox.cloud().resources;
        const { code, output } = await this.attempt(this.engine("up"), step.set);
        assert.ok(code !== 0 && output.includes("Undo the edit"), `The edit was not refused:\n${output}`);
        return assert.deepEqual(sandbox.cloud().resources, before, "A refused edit changed the cloud.");
      }
      case "try a twin stack": {
        const before = sandbox.cloud().resources;
        await this.run(["pulumi", "stack", "init", "twin", "--no-select"]);
        assert.notEqual((await this.attempt(this.engine("up", "twin"))).code, 0, "A twin came up.");
        await this.run(this.engine("destroy", "twin"));
        return assert.deepEqual(sandbox.cloud().resources, before, "A twin changed the cloud.");
      }
      case "add a neighbour stack":
        return this.addStrangers(async () => {
          await this.run(["pulumi", "stack", "init", "neighbour", "--no-select"]);
          await this.run(this.engine("up", "neighbour"), ["name=soak2"]);
        });
    }
  }

  private async disturb(command: "up" | "destroy", { faults, signals }: Mishap) {
    this.sandbox.setFaults(...faults);
    const run = await startUntilStruck(this.sandbox, [command]);
    for (const signal of signals) {
      if (!run.hasEnded()) run.signal(signal);
      await Promise.race([run.result, sleep(500)]);
    }
    this.record(command, await run.result);
    const struck = this.sandbox.takeRequests().filter(({ fault }) => fault).length;
    this.note(`    ${struck} calls were struck`);
    this.sandbox.setFaults();
    const locks = fs.readdirSync(path.join(this.sandbox.dir, "state/.pulumi"), { recursive: true, encoding: "utf8" });
    if (!locks.some((file) => /^locks\/.*\.json$/.test(file))) return;
    await (this.plan.repairsLocks ? this.run(["muster", "repair", "--yes"]) : freeLock(this.sandbox));
  }

  private async bringUp() {
    const { code, output } = await this.attempt(this.engine("up"));
    if (code !== 0) {
      assert.ok(output.includes("`muster repair`"), `\`up\` failed, and did not name \`muster repair\`:\n${output}`);
      await this.run(["muster", "repair", "--yes"]);
      await this.run(this.engine("up"));
    }
    assert.deepEqual(changesIn(await this.sandbox.preview()), [], "A good `up` does not preview as no change.");
  }

  private async addStrangers(add: () => Promise<void>) {
    const before = contentsOf(this.sandbox);
    await add();
    const { resources, grants } = contentsOf(this.sandbox);
    for (const [id, body] of Object.entries(resources)) if (!(id in before.resources)) this.strangers[id] = body;
    this.strangersGrants.push(...grants.filter((grant) => !before.grants.includes(grant)));
  }

  private assertNothingLost() {
    const { resources, grants } = contentsOf(this.sandbox);
    for (const id of Object.keys(LATECOMER)) if (resources[id]) this.strangers[id] ??= resources[id];
    for (const [id, body] of Object.entries(this.strangers)) {
      assert.deepEqual(resources[id], body, `A stranger's ${id} was changed or deleted.`);
    }
    for (const grant of this.strangersGrants) assert.ok(grants.includes(grant), `${grant} is gone.`);
    for (const [id, birth] of this.kept) {
      assert.ok(resources[id] && birthOf(resources[id]) === birth, `The kept ${id} was lost.`);
    }
    for (const [id, body] of Object.entries(resources)) {
      if (id.endsWith("-results") || SHARE.test(id)) this.kept.set(id, birthOf(body));
    }

    const folder = path.join(this.sandbox.dir, "state");
    for (const file of fs.readdirSync(folder, { recursive: true, encoding: "utf8" })) {
      if (file.endsWith(".json")) assert.ok(!PRIVATE_KEY.test(fs.readFileSync(path.join(folder, file), "utf8")), file);
    }
  }

  private assertNothingLeft() {
    const { resources, grants } = contentsOf(this.sandbox);
    const ours = Object.keys(resources).filter((id) => !(id in this.strangers));
    const stays = [KEPT, ...(ours.some((id) => SHARE.test(id)) ? [SHARE, AROUND_SHARE] : [])];
    const left = ours.filter((id) => !stays.some((pattern) => pattern.test(id)));
    assert.deepEqual([left, this.sandbox.state()], [[], []], "`destroy` left something.");
    assert.deepEqual(grants.toSorted(), this.strangersGrants.toSorted(), "`destroy` left a grant.");
  }

  private engine(command: string, stack = "sandbox") {
    return ["pulumi", command, "--yes", "--skip-preview", "--non-interactive", "--color=never", "--stack", stack];
  }

  private async attempt(command: string[], set?: string[]) {
    return this.record(command.slice(0, 2).join(" "), await this.sandbox.start(command, { set }).result);
  }

  private async run(command: string[], set?: string[]) {
    const { code, output } = await this.attempt(command, set);
    assert.equal(code, 0, `${command.join(" ")} failed:\n${output}`);
  }

  private record(what: string, result: Result) {
    this.note(`    ${what}: exit code ${result.code}`);
    assert.ok(!PRIVATE_KEY.test(result.output), `${what} printed a private key.`);
    return result;
  }
}

/** A broken seed rejects with its steps, and leaves its sandbox to be looked into. */
export async function soak(seed: number) {
  const plan = planOf(seed);
  const lines = [`Seed ${seed}: ${JSON.stringify(plan.spec)}`];
  const lifecycle = new Lifecycle(plan, (line) => lines.push(`  ${line}`));
  try {
    await lifecycle.live();
  } catch (error) {
    const advice = `Its sandbox is ${lifecycle.sandbox.dir}. To repeat it: npm run soak -- ${seed} 1`;
    throw new Error([...lines, String(error), advice].join("\n"), { cause: error });
  }
  lifecycle.sandbox.remove();
  return lines.join("\n");
}
