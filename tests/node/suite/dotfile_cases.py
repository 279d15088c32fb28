import os

from scratch import InFolder

from gpuherd import dotfile

BLOCK = b"# BEGIN gpuherd\nhook\n# END gpuherd\n"
GUARD = b"case $- in *i*) ;; *) return;; esac\n"


class Hook(InFolder):
    def test_goes_before_the_early_return_and_keeps_every_byte(self):
        head, tail = b"# caf\xe9\r\nPATH=/bin\n", GUARD + b"alias a=b"
        changed, backup = dotfile.hook(self.write("rc", head + tail), "hook", True)
        self.assertTrue(changed)
        self.assertEqual(self.read("rc"), head + BLOCK + tail)
        self.assertEqual(self.read(backup), head + tail)

    def test_a_second_run_changes_nothing(self):
        dotfile.hook(self.path("rc"), "hook", True)
        self.assertEqual(dotfile.hook(self.path("rc"), "hook", True), (False, None))
        self.assertEqual(self.read("rc"), BLOCK)

    def test_check_mode_writes_nothing(self):
        self.assertEqual(dotfile.hook(self.path("rc"), "hook", False), (True, None))
        self.assertEqual(os.listdir(self.folder), [])

    def test_a_link_stays_a_link_and_the_mode_stays(self):
        os.chmod(self.write("dotfiles/rc", GUARD), 0o600)
        os.symlink("dotfiles/rc", self.path("rc"))
        dotfile.hook(self.path("rc"), "hook", True)
        self.assertTrue(os.path.islink(self.path("rc")))
        self.assertEqual(self.read("dotfiles/rc"), BLOCK + GUARD)
        self.assertEqual(os.stat(self.path("rc")).st_mode & 0o777, 0o600)

    def test_a_read_only_file_or_half_a_block_is_refused(self):
        os.chmod(self.write("locked", GUARD), 0o444)
        self.assertRaises(OSError, dotfile.hook, self.path("locked"), "hook", True)
        half = self.write("half", b"# BEGIN gpuherd\nmine\n")
        self.assertRaises(ValueError, dotfile.hook, half, "hook", True)
        self.assertEqual(sorted(os.listdir(self.folder)), ["half", "locked"])

    def test_tcshrc_hides_cshrc(self):
        self.assertEqual(dotfile.start_up_file(self.folder, "/bin/tcsh"), self.path(".cshrc"))
        tcshrc = self.write(".tcshrc", "")
        self.assertEqual(dotfile.start_up_file(self.folder, "/bin/tcsh"), tcshrc)
        self.assertIsNone(dotfile.start_up_file(self.folder, "/bin/dash"))
