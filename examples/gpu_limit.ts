// A limit of your own: no user may hold more than two GPUs, whatever the queue.
import { Engine, type Limit, type LimitRequest, type ReadonlyVector, type StateView } from "@heddle/heddle/engine";

const GPU = "yarn.io/gpu";
const MOST = 2;

const gpusIn = (state: StateView, amount: ReadonlyVector): number => state.toSize(amount).resources?.[GPU] ?? 0;

const gpusPerUser: Limit = {
  name: "gpus-per-user",
  check({ state, user, need }: LimitRequest) {
    const needed = gpusIn(state, need);
    // Naming the owner lets all of this user's asks of this size wait as one.
    return needed > 0 && gpusIn(state, user.used) + needed > MOST ? { owner: user } : undefined;
  },
  wakesOn: ({ user }: LimitRequest) => [user],
  describe({ state, user, need }: LimitRequest) {
    const [used, needed] = [gpusIn(state, user.used), gpusIn(state, need)];
    const text = `The user ${user.name} holds ${used} of the ${MOST} GPUs that one user may have.`;
    return { text, resource: GPU, limit: MOST, used, needed, waitingHelps: needed <= MOST };
  },
};

// A server, and `simulate`, take the same `grantLimits` option.
const engine = new Engine({ grantLimits: [gpusPerUser] });
engine.addNode({ id: "gpu-box", memoryMb: 65536, vcores: 16, resources: { [GPU]: 8 } });
const training = engine.submit({ user: "ann", asks: [{ count: 5, resources: { [GPU]: 1 } }] });
engine.submit({ user: "bob", asks: [{ count: 1, resources: { [GPU]: 1 } }] });

const { granted } = engine.step(0);
const { reason } = engine.explain(training);
console.log(`${granted.length} started. ${reason?.code}: ${reason?.text}`);

engine.complete(granted[0].id);
console.log(`${engine.step(1).granted.length} more after one has ended.`);
