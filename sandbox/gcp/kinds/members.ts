// The machines of a managed instance group. A group's operation succeeds even where they cannot be made.
import { randomInt } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { CloudError } from "../../cloud/errors";
import { omit, valueAt } from "../../cloud/json";
import type { Entry, Store } from "../../cloud/store";
import { isExhausted } from "../catalog";
import { type Facts, ledger, note, type Vacancy } from "../ledger";
import { all, amend, find, invalid, need, type Resource } from "../model";
import { nameOf, projectNumber, projectOf, resolve, zoneOf } from "../paths";
import { checkCapacity } from "../quota";
import { erase, insertResource } from "../resources";
import { type Group, type Template, templateOf, zonesOf } from "./group";
import type { Instance } from "./instance";
import { type Machine, metadataItems, metadataMap } from "./machine";

/** Google names a project by its number in a machine's metadata. */
const numbered = (path: string): string => path.replace(projectOf(path), projectNumber(projectOf(path)));
const inProject = (path: string): string => path.replace(/^.*?projects\/[^/]+\//, "");

/** By `created-by` and by name, so that a member's body which was copied in cloud.json under another name is none. */
export function membersOf(
  store: Store,
  path: string,
  group = find<Group>(store, path) as Group | undefined,
): Entry<Instance & Resource>[] {
  const isOwn = ({ key, value = "" }: { key: string; value?: string }): boolean =>
    key === "created-by" && inProject(value) === inProject(path);
  return all<Instance>(store, "instances", `projects/${projectOf(path)}/`).filter(
    ({ body }) => body.name.startsWith(group?.baseInstanceName ?? "") && body.metadata?.items?.some(isOwn),
  );
}

/** The template that a member was last brought to. */
export const madeFrom = ({ metadata }: Machine): string | undefined => metadataMap(metadata)["instance-template"];

export const vacanciesOf = (store: Store, path: string): Vacancy[] => ledger(store)[path]?.vacancies ?? [];

const standbyOf = (store: Store, path: string): NonNullable<Facts["standby"]> =>
  ledger(store)[path]?.standby ?? { stopped: [], starting: [] };

/** What `listManagedInstances` says that the group is doing with a member. */
export function activityOf(store: Store, path: string, id: string): object {
  const error = standbyOf(store, path).starting.find(({ instance }) => instance === id)?.error;
  return error
    ? { currentAction: "STARTING", lastAttempt: { errors: { errors: [error] } } }
    : { currentAction: "NONE" };
}

function tryToStart(store: Store, instance: string): Vacancy[] {
  try {
    checkCapacity(store, need<Instance>(store, instance), instance);
    amend<Instance>(store, instance, (copy) => (copy.status = "RUNNING"));
    return [];
  } catch (error) {
    if (!(error instanceof CloudError)) throw error;
    return [{ instance, error: { code: error.code, message: error.message }, timestamp: "" }];
  }
}

/** Records which members are stopped, without those that have gone, and tries to start those that should run. */
function setStandby(store: Store, path: string, stopped: string[], toStart: string[]): void {
  const exists = (id: string): boolean => Boolean(store.get(id));
  const standby = {
    stopped: stopped.filter(exists),
    starting: toStart.filter(exists).flatMap((id) => tryToStart(store, id)),
  };
  if (isDeepStrictEqual(standby, standbyOf(store, path))) return;
  note(store, path, { standby });
  amend(store, path, (copy) => Object.assign(copy, { targetStoppedSize: standby.stopped.length }));
}

const awaitingStart = (store: Store, path: string): string[] =>
  standbyOf(store, path).starting.map(({ instance }) => instance);

function modelOf(store: Store, group: Group, path: string): Machine {
  const machine = find<Template>(store, templateOf(group, path))?.properties ?? {};
  const { labels, metadata } = group.allInstancesConfig?.properties ?? {};
  const origin = { "instance-template": numbered(templateOf(group, path)), "created-by": numbered(path) };
  return {
    ...machine,
    labels: { ...machine.labels, ...labels },
    metadata: metadataItems({ ...metadataMap(machine.metadata), ...metadata, ...origin }),
  };
}

function launch(store: Store, instance: string, model: Machine, failure?: CloudError): Vacancy | undefined {
  try {
    store.attempt(() => insertResource(store, instance, { ...model }, failure));
    return undefined;
  } catch (error) {
    if (!(error instanceof CloudError)) throw error;
    const { code, message } = error;
    return { instance, error: { code, message }, timestamp: new Date().toISOString(), rehearsed: failure && true };
  }
}

function newPlace(store: Store, group: Group, path: string, places: string[]): string {
  const machinesIn = (zone: string): number => places.filter((place) => place.includes(`/zones/${zone}/`)).length;
  // All shapes but EVEN go where there is capacity.
  const { machineType = "" } = find<Template>(store, templateOf(group, path))?.properties ?? {};
  const isEven = (group.distributionPolicy?.targetShape ?? "EVEN") === "EVEN";
  const stocked = zonesOf(group, path).filter((each) => isEven || !isExhausted(store, nameOf(machineType), each));
  const zone = (stocked.length > 0 ? stocked : zonesOf(group, path)).reduce((best, each) =>
    machinesIn(each) < machinesIn(best) ? each : best,
  );
  for (;;) {
    const suffix = randomInt(36 ** 3, 36 ** 4).toString(36);
    const place = `projects/${projectOf(path)}/zones/${zone}/instances/${group.baseInstanceName}-${suffix}`;
    if (!store.get(place) && !places.includes(place)) return place;
  }
}

function setVacancies(store: Store, path: string, vacancies: Vacancy[]): void {
  const withoutTimes = (list: Vacancy[]): unknown => list.map(({ instance, error }) => [instance, error]);
  if (isDeepStrictEqual(withoutTimes(vacancies), withoutTimes(vacanciesOf(store, path)))) return;
  note(store, path, { vacancies: vacancies.length > 0 ? vacancies : undefined });
}

/** Brings a group to its target size, towards which stopped members do not count. It tries its vacancies again, but for those in `keeping`. */
export function reconcile(
  store: Store,
  path: string,
  group: Group,
  { failure, keeping = [] }: { failure?: CloudError; keeping?: Vacancy[] },
): void {
  const size = group.targetSize ?? 0;
  const { stopped } = standbyOf(store, path);
  setStandby(store, path, stopped, awaitingStart(store, path));
  const members = membersOf(store, path).flatMap(({ id }) => (stopped.includes(id) ? [] : id));
  const places = [...members, ...vacanciesOf(store, path).map(({ instance }) => instance)];
  for (const surplus of places.splice(size)) erase(store, surplus);
  while (places.length < size) places.push(newPlace(store, group, path, places));
  const model = modelOf(store, group, path);
  const vacancies = places
    .slice(members.length)
    .flatMap(
      (place) => keeping.find(({ instance }) => instance === place) ?? launch(store, place, model, failure) ?? [],
    );
  setVacancies(store, path, vacancies);
}

/** Labels, metadata and tags reach running machines. For any other change they are made anew. */
export function rollOut(store: Store, path: string, group: Group, old: Group): void {
  const live = ["labels", "metadata", "tags"];
  const [model, before] = [modelOf(store, group, path), modelOf(store, old, path)];
  if (isDeepStrictEqual(model, before)) return;
  const refreshes =
    group.updatePolicy?.minimalAction === "REFRESH" && isDeepStrictEqual(omit(model, live), omit(before, live));
  const { labels, metadata, tags } = model;
  for (const { id } of membersOf(store, path)) {
    if (refreshes) amend(store, id, (member) => Object.assign(member, { labels, metadata, tags }));
    else erase(store, id);
    if (refreshes || group.updatePolicy?.replacementMethod !== "RECREATE") continue;
    const vacancy = launch(store, id, model);
    if (vacancy) setVacancies(store, path, [...vacanciesOf(store, path), vacancy]);
  }
}

function pathsOf(links: string[], path: string): string[] {
  if (links.length === 0 || links.length > 1000)
    invalid("instances", links.length, "Must list from 1 to 1000 instances.");
  return links.map((link) =>
    link.includes("/") ? resolve(link, path) : invalid("instances", link, "The URL is malformed."),
  );
}

/** Stops running members or starts stopped ones, and moves as many between the two target sizes. */
export function setMembersPower(store: Store, path: string, links: string[], starts: boolean): void {
  const group = need<Group>(store, path);
  const { targetSize = 0 } = group;
  if (!starts && valueAt(group, "instanceLifecyclePolicy.defaultActionOnFailure") === "DO_NOTHING") {
    invalid("instanceLifecyclePolicy", "DO_NOTHING", "A group whose repairs are off cannot stop its instances.");
  }
  const { stopped } = standbyOf(store, path);
  const named = [...new Set(pathsOf(links, path))];
  const running = membersOf(store, path).flatMap(({ id, body }) => (body.status === "TERMINATED" ? [] : id));
  const unfit = named.find((id) => !(starts ? stopped : running).includes(id));
  if (unfit) invalid("instances", nameOf(unfit), `It is no ${starts ? "stopped" : "running"} member of '${path}'.`);
  amend<Group>(store, path, (copy) => (copy.targetSize = targetSize + (starts ? named.length : -named.length)));
  if (starts) {
    const others = stopped.filter((id) => !named.includes(id));
    return setStandby(store, path, others, [...awaitingStart(store, path), ...named]);
  }
  for (const id of named) amend<Instance>(store, id, (copy) => (copy.status = "TERMINATED"));
  setStandby(store, path, [...stopped, ...named], awaitingStart(store, path));
}

/** Deletes the named machines, and lowers the target size by as many. */
export function deleteMembers(store: Store, path: string, links: string[], skipStrangers: boolean): void {
  const group = need<Group>(store, path);
  const named = pathsOf(links, path);
  const vacancies = vacanciesOf(store, path);
  const places = new Set([...membersOf(store, path).map(({ id }) => id), ...vacancies.map(({ instance }) => instance)]);
  const stranger = named.find((each) => !places.has(each));
  if (stranger && !skipStrangers) {
    invalid("instances", nameOf(stranger), `The instance in zone '${zoneOf(stranger)}' is not a member of '${path}'.`);
  }
  const deleted = new Set(named.filter((each) => places.has(each)));
  for (const each of deleted) erase(store, each);
  setVacancies(
    store,
    path,
    vacancies.filter(({ instance }) => !deleted.has(instance)),
  );
  const { stopped } = standbyOf(store, path);
  const counted = [...deleted].filter((each) => !stopped.includes(each)).length;
  amend<Group>(store, path, (copy) => (copy.targetSize = Math.max(0, (group.targetSize ?? 0) - counted)));
  setStandby(store, path, stopped, awaitingStart(store, path));
}
