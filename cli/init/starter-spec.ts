import { firstStepsOn } from "../../components/clouds";
import type { Cloud } from "../../components/spec";

export const STARTER_FILE = "cluster.yaml";

/** A cluster of six cores at most, so that it costs little and needs little quota. */
export function starterSpec(cloud: Cloud): string {
  const { region, size } = firstStepsOn(cloud).starter;
  return `# yaml-language-server: $schema=node_modules/pulumi-muster/spec.schema.json
# A small Ray cluster. After an edit, run: npx muster check
# Every key is in node_modules/pulumi-muster/docs/spec.md.
name: demo
cloud: ${cloud}
region: ${region}

# The head runs Ray, and you reach it over SSH. Without a head, the pools are plain machines.
head:
  size: ${size}

pools:
  cpu:
    size: ${size}
    count: 1 # Workers that are always there.
    max: 2 # Ray adds workers up to this number while jobs need them.
    # spot: true # Cheaper, but the cloud can take them back.

# Commands that each worker runs after Ray is installed:
# ray:
#   workerSetupCommands: [pip install pandas]
`;
}
