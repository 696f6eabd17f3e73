import { checkFormat, type CommonState, UNKNOWN } from "../../../cloud/cleanup-state";
import { differ, plainError, type Provider } from "../../../cloud/dynamic-provider";
import type { ClientOptions } from "../../../cloud/http";
import { idKey, sameId } from "../../../cloud/ids";
import { armClientFor, findObstacles } from "./inventory";
import type { Obstacle } from "./resource-group";

function refusal(heading: string, obstacles: Obstacle[]): Error {
  const lines = obstacles.map(({ id, reason }) => `  ${id}: ${reason}`);
  return plainError([heading, ...lines, "Move or delete them, then run the same command again."].join("\n"));
}

export function createGuardProvider(options: ClientOptions = {}): Provider<CommonState> {
  const stillDeclared = new Set<string>();
  return {
    async check(_olds, news) {
      stillDeclared.add(idKey(news.scope));
      return { inputs: news };
    },
    // A renamed cluster may keep its group, so the guard is replaced only when the group changes.
    async diff(_id, olds, news) {
      if (sameId(olds.scope, news.scope)) return { changes: differ(olds, news), replaces: [] };
      // To replace a group, the engine first deletes all that is in it. It asks this before that, and in a preview.
      const signIn = news.signIn === UNKNOWN ? olds.signIn : news.signIn;
      const obstacles = await findObstacles(armClientFor({ ...olds, signIn }, options), olds.scope, olds.cluster, true);
      if (obstacles.length === 0) return { changes: true, replaces: ["scope"] };
      throw refusal(`This edit replaces the resource group ${olds.scope}, and these would be lost with it:`, obstacles);
    },
    create: async (state) => ({ id: state.scope, outs: state }),
    update: async (_id, _olds, news) => ({ outs: news }),
    async delete(_id, state) {
      checkFormat(state);
      if (stillDeclared.has(idKey(state.scope))) return;
      const obstacles = await findObstacles(armClientFor(state, options), state.scope, state.cluster);
      if (obstacles.length === 0) return;
      throw refusal(
        `The resource group ${state.scope} was not deleted, because these would be lost with it:`,
        obstacles,
      );
    },
  };
}
