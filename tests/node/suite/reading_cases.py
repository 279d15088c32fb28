import os

from gpuherd.gpu import device_nodes, kernel_driver, loader, software
from gpuherd.packaging import packages
from gpuherd.system import files, machine
from gpuherd.users import pam
from scratch import InFolder


class Files(InFolder):
    def test_config_reads_the_same_however_it_was_saved(self):
        clean = b"# note\nblacklist nvidia\noptions a \\\nb\n"
        for data in (clean, clean.replace(b"\n", b"\r\n"), b"# \xfe\n" + clean + b"\n\n"):
            lines = files.config_lines(self.write("a.conf", data))
            self.assertEqual(
                [line.split() for line in lines], [["blacklist", "nvidia"], ["options", "a", "b"]]
            )

    def test_a_pipe_or_folder_in_a_files_place_is_no_obstacle(self):
        os.mkfifo(self.path("pipe"))
        self.assertEqual(files.config_lines(self.path("pipe")), [])
        self.assertIsNone(files.read_text(self.folder))

    def test_only_a_native_library_counts(self):
        header = bytearray(files.read_bytes("/bin/sh", 20))
        self.assertTrue(files.is_native_elf(self.write("native", bytes(header))))
        header[4] ^= 3
        self.assertFalse(files.is_native_elf(self.write("other", bytes(header))))
        self.assertFalse(files.is_native_elf(self.write("empty", b"")))

    def test_loader_includes_are_followed_and_a_loop_ends(self):
        self.write("d/a.conf", "/opt/a # note\ninclude ../ld.so.conf\n")
        folders = loader.configured_folders(self.write("ld.so.conf", "include d/*.conf\n/opt/b\n"))
        self.assertEqual(set(folders), {"/opt/a", "/opt/b"})

    def test_only_pam_modules_that_set_a_session_up_are_kept(self):
        self.write("common", "auth optional pam_group.so\nsession required pam_mkhomedir.so\n")
        self.write(
            "sshd",
            "@include common\nsession [success=ok default=bad] pam_env.so user_readenv=1\n"
            "session required pam_exec.so /site/script\n",
        )
        self.assertEqual(
            pam.harmless_entries(self.folder),
            ["auth optional pam_group.so", "session optional pam_env.so user_readenv=1"],
        )


class Parsers(InFolder):
    def test_board(self):
        self.assertEqual(machine.parse_soc("nvidia,jetson-tk1\0nvidia,tegra124"), "tegra124")
        self.assertIsNone(machine.parse_soc("raspberrypi,4-model-b\0brcm,bcm2711"))
        self.assertEqual(machine.parse_l4t("# R32 (release), REVISION: 7.1, GCID: 1"), "32.7.1")

    def test_module_names(self):
        paths = ["updates/dkms/nvidia-current-uvm.ko.xz", "extra/nvidia.ko"]
        self.assertEqual([kernel_driver.module_name(p) for p in paths], ["nvidia_uvm", "nvidia"])

    def test_loader_cache(self):
        listing = (
            "\tlibcudadebugger.so.1 (libc6,x86-64) => /lib/libcudadebugger.so.1\n"
            "\tlibcuda.so.1 (libc6,hard-float) => /usr/lib/tegra/libcuda.so.1\n"
        )
        self.assertEqual(
            loader.parse_cache(listing), [["libcuda.so.1", "/usr/lib/tegra/libcuda.so.1"]]
        )

    def test_only_whole_packages_count(self):
        entry = "Package: %s\nStatus: %s\nVersion: 1\n\n"
        states = [
            ("cuda-held", "hold ok installed"),
            ("cuda-gone", "deinstall ok config-files"),
            ("cuda-half", "install ok half-installed"),
            ("bash", "install ok installed"),
        ]
        status = "".join(entry % each for each in states)
        self.assertEqual(packages.parse_status(status), {"cuda-held": "1"})

    def test_a_series_of_kernels_is_an_installed_package_that_depends_on_one(self):
        entry = "Package: linux-image-%s\nStatus: %s\nVersion: 1\n%sDescription: x\n\n"
        whole, kernel = (
            "install ok installed",
            "Depends: linux-image-6.8.0-47-generic (= 1), kmod\n",
        )
        states = [
            ("odd", whole, ""),
            ("generic-hwe-22.04", "hold ok installed", kernel),
            ("virtual", "deinstall ok config-files", kernel),
            ("extra-virtual", whole, "Depends: linux-image-generic (= 1)\n"),
            ("6.8.0-47-generic-dbg", whole, kernel),
        ]
        found = packages.kernel_series("".join(entry % each for each in states))
        self.assertEqual(found, {"generic-hwe-22.04": "6.8.0-47-generic"})

    def test_toolkit_version(self):
        notes = '{"cuda_cccl": {"version": "2.1.0"}, "cuda" : {"name": "x", "version": "12.6.3"}}'
        self.assertEqual(software.parse_toolkit_version(notes, "/usr/local/cuda-12"), "12.6")
        self.assertEqual(software.parse_toolkit_version("CUDA Version 6.5.53"), "6.5")
        self.assertIsNone(software.parse_toolkit_version("", "/usr"))

    def test_a_final_udev_rule_locks_only_the_nodes_that_it_names(self):
        rule = 'KERNEL=="nvhost-*|nvmap", MODE:="0600"'
        self.assertTrue(device_nodes.locks_permissions(rule, "/dev/nvmap"))
        self.assertFalse(device_nodes.locks_permissions(rule, "/dev/nvidia0"))
        self.assertFalse(device_nodes.locks_permissions(rule.replace(":=", "="), "/dev/nvmap"))
