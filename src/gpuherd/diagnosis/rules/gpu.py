"""The GPUs' own settings."""

from collections.abc import Iterator

from gpuherd.diagnosis.evidence import symptoms
from gpuherd.observation.probe import Device
from gpuherd.reports.model import Finding
from gpuherd.state import driver
from gpuherd.state.node import Node


def _finding(node: Node, gpus: list[Device], summary: str) -> Finding:
    declared = driver.declared_compute_mode(node)
    advice = f"nvidia-smi --compute-mode={(declared or 'default').upper()}, now and at every boot"
    is_busy = bool(node.seen.gpus_in_use)
    return Finding(
        id="gpu.compute_mode",
        fix="auto" if declared and not is_busy else "manual",
        summary=summary,
        evidence=[
            *(f"GPU {gpu.index} is in mode {gpu.compute_mode}" for gpu in gpus),
            *symptoms(node),
        ],
        advice=f"once no job is using a GPU: {advice}" if is_busy else advice,
    )


def _prohibited(node: Node) -> list[Device]:
    return [gpu for gpu in driver.known_gpus(node) if gpu.compute_mode == "prohibited"]


def prohibited(node: Node) -> Iterator[Finding]:
    if gpus := _prohibited(node):
        yield _finding(node, gpus, "the compute mode prohibits CUDA programs")


def other_mode(node: Node) -> Iterator[Finding]:
    if not _prohibited(node) and (gpus := driver.in_other_mode(node)):
        declared = driver.declared_compute_mode(node)
        yield _finding(node, gpus, f"the compute mode is not {declared}, as is declared")
