"""Puts the Ansible content into the wheel as the collection gpuherd.cluster."""

import os
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

COLLECTION = Path("ansible_collections/gpuherd/cluster")
PLACE_IN_COLLECTION = {
    "library": "plugins/modules",
    "module_utils": "plugins/module_utils",
    "action_plugins": "plugins/action",
    "roles": "roles",
    "playbooks": "playbooks",
    "meta": "meta",
}


class CollectionHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        root, included = Path(self.root), build_data["force_include"]
        for name in ("galaxy.yml", "README.md", "LICENSE"):
            included[str(root / name)] = str(COLLECTION / name)
        for source, place in PLACE_IN_COLLECTION.items():
            # The links between these folders serve only a checkout, and os.walk skips them.
            for folder, _, names in os.walk(root / source):
                for path in (Path(folder, name) for name in names if not name.endswith(".pyc")):
                    included[str(path)] = str(COLLECTION / place / path.relative_to(root / source))
