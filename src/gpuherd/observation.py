"""What the gpu_node_info module returns, checked on arrival."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from gpuherd.text import Line

PackageName = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9+.-]*$")]


class PciGpu(BaseModel):
    address: str
    driver: str | None


class Machine(BaseModel):
    system: Line | None
    kernel: Line
    architecture: Line
    python: Line
    model: Line | None
    soc: Line | None
    l4t: Line | None
    pci_gpus: list[PciGpu]
    systemd: bool
    apt: bool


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

    def describe(self) -> str:
        owner = self.uid or "root"
        return f"{self.path} is {owner}:{self.group or self.gid} {self.mode:04o}"


class LibcudaFile(BaseModel):
    path: str
    trusted: bool


class Loader(BaseModel):
    libcuda_files: list[LibcudaFile]
    cached: dict[str, str]
    folders: list[str]


class Packages(BaseModel):
    installed: dict[PackageName, str]
    libcuda_owners: list[PackageName]
    libcuda_offers: list[tuple[PackageName, str]]


class Toolkit(BaseModel):
    root: str
    version: str | None
    libcudart: str | None


class ToolkitLink(BaseModel):
    target: str | None
    resolved: str | None


class Mpi(BaseModel):
    bin: str
    implementation: str


class OwnedFile(BaseModel):
    content: str
    mode: int


class Files(BaseModel):
    owned: dict[str, OwnedFile]
    blocks: dict[str, str | None]
    site_search_paths: dict[str, str]
    absent_folders: list[str]


class Account(BaseModel):
    uid: int
    groups: list[str]
    home: str
    shell: str


class Session(BaseModel):
    uid: int
    gids: list[int]
    groups: list[str]
    environment: dict[str, str]
    commands: dict[str, str | None]
    libcudart: str | None
    visible_devices_sources: list[str]

    @property
    def finds_nvcc(self) -> bool:
        return bool(self.commands.get("nvcc"))

    @property
    def finds_mpi(self) -> bool:
        daemons = ("orted", "prted", "hydra_pmi_proxy")
        return bool(self.commands.get("mpirun")) and any(map(self.commands.get, daemons))


class CudaError(BaseModel):
    call: str
    code: int | None
    message: str


class Device(BaseModel):
    """One GPU. It also has every other field of deviceQuery."""

    model_config = ConfigDict(extra="allow")

    index: int
    name: Line
    kernel: Literal["passed", "wrong", "in_use", "not_run"]


class Probe(BaseModel):
    context: Literal["ssh", "direct"]
    stage: Literal["shell", "python", "session", "load", "import", "init", "kernel", "done"]
    ending: Literal["exited", "signalled", "timeout", "flood"]
    status: int | None
    output: list[str]
    session: Session | None
    access: dict[str, str]
    backend: Literal["pycuda", "ctypes"] | None
    pycuda_version: str | None
    pycuda_error: str | None
    libcuda: str | None
    driver_version: str | None
    runtime_version: str | None
    error: CudaError | None
    devices: list[Device]

    @property
    def finished(self) -> bool:
        return (self.stage, self.ending) == ("done", "exited")

    @property
    def passed(self) -> bool:
        right = all(device.kernel != "wrong" for device in self.devices)
        return self.finished and self.error is None and bool(self.devices) and right

    @property
    def proved(self) -> bool:
        """CUDA not only started: every GPU ran the kernel."""
        return self.passed and all(device.kernel == "passed" for device in self.devices)

    @property
    def refused(self) -> bool:
        """CUDA answered with an error, or with no GPU."""
        return self.finished and (self.error is not None or not self.devices)


class User(BaseModel):
    name: str
    account: Account | None
    lookup_error: str | None
    probe: Probe | None
    probe_with_all_devices: Probe | None

    @property
    def session(self) -> Session | None:
        return self.probe.session if self.probe else None

    @property
    def rank_session(self) -> Session | None:
        """The session, if it is one that MPI ranks get. A service needs no compiler or launcher."""
        return self.session if self.probe and self.probe.context == "ssh" else None


class Observation(BaseModel):
    format: Literal[1]
    is_root: bool
    machine: Machine
    driver: Driver
    device_nodes: list[DeviceNode]
    registered_nodes: dict[str, tuple[int, int]]
    loader: Loader
    packages: Packages
    toolkits: list[Toolkit]
    toolkit_link: ToolkitLink
    mpi: list[Mpi]
    pycuda: dict[str, str | None]
    files: Files
    users: list[User]
    root_probe: Probe | None


class Contact(BaseModel):
    """One attempt to observe a node. With both an observation and an error, sudo failed."""

    observation: Observation | None = None
    error: str | None = None
    error_kind: Literal["connection", "become", "module", "timeout"] | None = None
