"""A node provider for Ray's autoscaler whose cloud is a folder, with a file for each machine. cloud.ts follows it."""

import json
import time
import uuid
from pathlib import Path

from ray.autoscaler.node_provider import NodeProvider


class LabProvider(NodeProvider):
    def __init__(self, provider_config, cluster_name):
        super().__init__(provider_config, cluster_name)
        self.folder = Path(provider_config["listing"])
        self.launched = 0

    def _read(self, name):
        try:
            return json.loads((self.folder / name).read_text())
        except FileNotFoundError:
            return {"tags": {}}

    def _write(self, name, machine):
        draft = self.folder / f".{uuid.uuid4()}"
        draft.write_text(json.dumps(machine))
        draft.rename(self.folder / name)

    def non_terminated_nodes(self, tag_filters):
        wanted = {**tag_filters, "ray-cluster-name": self.cluster_name}
        names = [file.name for file in self.folder.glob("[!.]*")]
        return [name for name in names if wanted.items() <= self.node_tags(name).items()]

    def is_running(self, node_id):
        return (self.folder / node_id).exists()

    def is_terminated(self, node_id):
        return not self.is_running(node_id)

    def node_tags(self, node_id):
        return self._read(node_id)["tags"]

    def internal_ip(self, node_id):
        return self._read(node_id).get("address")

    def set_node_tags(self, node_id, tags):
        machine = self._read(node_id)
        self._write(node_id, {**machine, "tags": {**machine["tags"], **tags}})

    def create_node(self, node_config, tags, count):
        # Like the clouds' providers, it returns once the machines exist.
        time.sleep(self.provider_config.get("launch_seconds", 0))
        kind = tags["ray-node-type"]
        for _ in range(count):
            self.launched += 1
            machine = {
                "address": f"{self.provider_config['address_prefix']}{200 if kind == 'head' else self.launched}",
                "tags": {**tags, "ray-cluster-name": self.cluster_name},
                "node_config": node_config,
            }
            self._write(f"ray-{kind}-{self.launched}", machine)

    def terminate_node(self, node_id):
        (self.folder / node_id).unlink(missing_ok=True)
