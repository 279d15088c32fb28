"""The public finding ids, and the part of a node that each belongs to."""

from typing import Literal

Part = Literal["users", "access", "driver", "toolkit", "pycuda", "mpi", "env"]

# Some have no rule yet. They are reserved, so that an inventory can already waive them.
_NAMES_BY_FAMILY = {
    "node": "unreachable python disk clock",
    "user": "missing shell",
    "access": "group device_mode stale_session restricted",
    "driver": "not_loaded nodes_missing libcuda_missing libcuda_shadowed no_module mismatch "
    "foreign secure_boot l4t_damaged fabric_manager",
    "gpu": "missing compute_mode mig power_mode hot slow_copy",
    "cuda": "hang crash wrong_result unexplained",
    "toolkit": "missing link incompatible",
    "env": "missing visible_devices",
    "pycuda": "broken",
    "program": "missing differs arch library",
    "mpi": "missing mismatch interface hosts ssh blocked slow_link defect unexplained",
    "cluster": "duplicate_identity uid_mismatch",
    "container": "runtime",
    "repair": "failed",
    "rcuda": "server client",
    "drift": "baseline declared peers",
}
FINDING_IDS = tuple(
    f"{family}.{name}" for family, names in _NAMES_BY_FAMILY.items() for name in names.split()
)
