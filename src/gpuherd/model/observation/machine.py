"""The state of a node that root can read."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from gpuherd.model.observation.peer_lists import PeerList
from gpuherd.util.text import Line

Implementation = Literal["openmpi", "mpich"]
PackageName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_+.-]*$")]


class PciGpu(BaseModel):
    address: str
    driver: str | None
    device_id: str | None = None
    is_lost: bool = False


class Distribution(BaseModel):
    ids: list[str] = []
    version: str = ""
    codename: str = ""


class Machine(BaseModel):
    system: Line | None
    kernel: Line
    architecture: Line
    python: Line
    python_path: str = "/usr/bin/python3"
    model: Line | None
    soc: Line | None
    l4t: Line | None
    pci_gpus: list[PciGpu]
    systemd: bool
    upstart: bool = False
    apt: bool
    dnf: bool = False
    distribution: Distribution = Distribution()
    system_python: Annotated[str, Field(pattern=r"^[\d.]+$")] | None = None
    time: float | None = None
    free_bytes: dict[str, int] = {}


class ModprobeLine(BaseModel):
    file: str
    words: list[str] = Field(min_length=2)


class DeviceFilePolicy(BaseModel):
    uid: int
    gid: int
    mode: int


class Driver(BaseModel):
    loaded: list[str]
    on_disk: list[str]
    version: str | None
    modprobe_lines: list[ModprobeLine]
    device_file_policy: DeviceFilePolicy | None
    gpu_minors: dict[str, int]


class DeviceNode(BaseModel):
    path: str
    uid: int
    gid: int
    group: str | None
    mode: int
    locked_by: str | None
    has_acl: bool = False

    @property
    def access(self) -> str:
        return f"{self.uid or 'root'}:{self.group or self.gid} {self.mode:04o}"

    def describe(self) -> str:
        return f"{self.path} is {self.access}"


class LibcudaFile(BaseModel):
    path: str
    trusted: bool


class Loader(BaseModel):
    libcuda_files: list[LibcudaFile]
    cached: dict[str, str]
    resolved: str | None = None
    folders: list[str]


class Packages(BaseModel):
    installed: dict[PackageName, str]
    held: list[PackageName] = []
    log: dict[PackageName, str] = {}
    unfinished: list[PackageName] = []
    kernel_series: dict[PackageName, str] = {}
    repositories: list[str] = []
    toolkit_offers: list[PackageName] = []
    libcuda_owners: list[PackageName]
    libcuda_offers: list[tuple[PackageName, str]]


class Toolkit(BaseModel):
    root: str
    version: str | None
    libcudart: str | None
    newest_gcc: str | None = None
    own_gcc: str | None = None
    # The file behind libcuda.so.1, by each cuda-compat folder that has one.
    compat: dict[str, str] = {}


class Compilers(BaseModel):
    default: str | None = None
    # The gcc and g++ of each version.
    others: dict[str, tuple[str, str]] = {}


class ToolkitLink(BaseModel):
    target: str | None
    resolved: str | None


class MpiSettings(BaseModel):
    path: str
    site: dict[str, str]
    block: str | None


class Mpi(BaseModel):
    bin: str
    implementation: Implementation
    is_chosen: bool = True
    needs_library_path: bool = False
    settings: MpiSettings | None = None


class UsedIds(BaseModel):
    users: dict[str, int] = {}
    groups: dict[str, int] = {}


class OwnedFile(BaseModel):
    content: str
    mode: int
    uid: int = 0
    gid: int = 0

    @property
    def foreign_owner(self) -> str | None:
        return f"{self.uid}:{self.gid}" if self.uid or self.gid else None


class Files(BaseModel):
    owned: dict[str, OwnedFile]
    blocks: dict[str, PeerList[str | None]]
    # gpuherd's other files and folders.
    others: list[str] = []
    site_search_paths: dict[str, str]
    absent_folders: list[str]
