// The lifecycles that `npm test` has no time for. Those of the Ray examples are in lifecycle-*.test.ts.
import { AZURE, GCP } from "../support/clouds-under-test";
import { describeFailedHead, describeLifecycle, furtherExamples } from "../support/lifecycle";

for (const underTest of [AZURE, GCP]) {
  const { cloud } = underTest;
  for (const example of furtherExamples(cloud)) describeLifecycle(example, underTest, { judgesSchemas: true });
  describe(`a head that ${cloud} fails to make`, () => describeFailedHead(underTest));
}
