"""Tags choose steps and findings as Ansible chooses tasks."""

import itertools
import json
import re

import pytest
import yaml

from gpuherd.model.report import Finding, NodeReport, Platform
from gpuherd.play.tags import JOB_TAGS, Tags
from gpuherd.policy.steps import FIRST_STEPS, LAST_STEPS, PART_OF_ROLE, TAGS, Step
from gpuherd.repair.selection import tags_of
from tests.support import BIN, ROOT, gpuherd, run, succeed

PLATFORM = Platform(model=None, system=None, kernel="6.1", l4t=None, driver=None, toolkit=None)


def tasks(path):
    return yaml.safe_load((ROOT / path).read_text())


def test_site_lists_every_step_in_order_under_its_tags():
    for file, steps in (("steps", FIRST_STEPS), ("last_steps", LAST_STEPS)):
        blocks = [each["block"] for each in tasks(f"playbooks/tasks/{file}.yml")]
        listed = [(alone["vars"]["__gpuherd_step"], alone["tags"]) for (alone,) in blocks]
        assert listed == list({step.taken_by: step.tags for step in steps}.items())
    assert [*FIRST_STEPS, *LAST_STEPS] == list(Step)


@pytest.mark.parametrize("role", PART_OF_ROLE)
def test_a_role_alone_takes_the_same_steps_under_the_same_tags(role):
    main = tasks(f"roles/{role}/tasks/main.yml")
    listed = [(each.get("ansible.builtin.import_tasks"), each["tags"]) for each in main]
    tags_of = {step.taken_by: step.tags for step in Step if step.role == role}
    own = [(f"{name.partition('/')[2]}.yml", tags) for name, tags in tags_of.items()]
    assert [each for each in listed if each in own] == own


def test_ansible_lists_every_role_and_tag_of_site():
    output = succeed(BIN / "ansible-playbook", "-i,", "site.yml", "--list-tasks", "--list-tags")
    lists = re.findall(r"TASK TAGS: \[(.*)\]", output)
    assert {tag for each in lists for tag in each.split(", ")} == {"always", *TAGS}
    assert set(re.findall(r"Role (\w+):", output)) == set(PART_OF_ROLE)
    assert f"across the nodes\tTAGS: [{', '.join(sorted(JOB_TAGS))}]" in output


def roles(**given):
    return {step.role for step in Step if Tags(**given).selects(step.tags)}


def test_a_role_or_a_part_is_chosen_or_skipped():
    assert roles(only=["driver"]) == {"gpu_driver", "jetson"}
    assert roles(only=["driver"], skipped=["jetson"]) == {"gpu_driver"}
    assert roles(skipped=["mpi"]) == set(PART_OF_ROLE) - {"mpi"}
    assert roles(only=["check"]) == roles(only=["verify"]) == set()


@pytest.mark.parametrize(
    ("only", "skipped"),
    [("all", "b"), ("a", "never"), ("tagged", "always"), ("untagged,never", "c"), ("a", "all")],
)
def test_tags_select_what_ansible_does(tmp_path, only, skipped):
    names = ["a", "b", "always", "never"]
    sets = [own for size in range(4) for own in itertools.combinations(names, size)]
    listed = [{"name": f"T{place}", "ping": {}, "tags": own} for place, own in enumerate(sets)]
    (tmp_path / "play.yml").write_text(json.dumps([{"hosts": "all", "tasks": listed}]))
    options = ["--list-tasks", f"--tags={only}", f"--skip-tags={skipped}"]
    output = succeed(BIN / "ansible-playbook", "-i,", tmp_path / "play.yml", *options)
    tags = Tags(only=only.split(","), skipped=[skipped])
    chosen = [str(place) for place, own in enumerate(sets) if tags.selects(own)]
    assert chosen and chosen == re.findall(r" T(\d+)\t", output)


def test_the_tags_of_an_importing_playbook_count_for_every_step():
    assert roles(only=["gpu"], inherited=["gpu"]) == set(PART_OF_ROLE)
    assert not Tags(only=["web"], inherited=["gpu"]).leave_work_for("provision")
    assert not Tags(inherited=["never"]).leave_work_for("provision")


def test_a_repair_still_ends_with_a_job_unless_that_is_skipped():
    assert Tags(only=["env"]).allow_last_job("repair")
    assert not Tags(only=["env"]).allow_last_job("provision")
    assert not any(Tags(skipped=[tag]).allow_last_job("repair") for tag in ("verify", "mpi"))


def test_a_finding_has_the_tags_of_its_cure():
    assert tags_of("access.group") == ["gpu_access", "access"]
    assert tags_of("mpi.missing") == ["mpi"]
    assert tags_of("site.scratch") == []


def judged(tags, *found, of_run=()):
    findings = [
        Finding(id=id, severity=severity, fix="manual", summary="", evidence=[], advice="")
        for id, severity in found
    ]
    report = NodeReport(verdict="fail", cuda="works", platform=PLATFORM, findings=findings)
    tags.waive(report, [each for each in findings if each.id in of_run])
    return report.verdict, [each.id for each in report.findings if each.waived], report.notes


def test_a_finding_that_is_left_out_fails_nothing_but_the_node_is_not_ok():
    verdict, waived, notes = judged(Tags(skipped=["mpi"]), ("mpi.missing", "fail"))
    assert (verdict, waived) == ("warn", ["mpi.missing"])
    assert "mpi.missing" in notes[0]


def test_the_other_findings_still_count():
    found = ("mpi.missing", "fail"), ("access.group", "fail")
    assert judged(Tags(skipped=["mpi"]), *found)[:2] == ("fail", ["mpi.missing"])
    assert judged(Tags(only=["mpi"]), *found)[:2] == ("fail", ["access.group"])
    assert judged(Tags(only=["check"]), *found) == judged(Tags(), *found) == ("fail", [], [])


def test_no_tag_hides_a_failed_repair_or_what_is_unknown():
    tags, missing = Tags(skipped=["check"]), ("mpi.missing", "fail")
    assert judged(tags, missing, ("repair.failed", "fail"), of_run=["repair.failed"])[0] == "fail"
    assert judged(tags, missing, ("node.unreachable", "unknown"))[0] == "unknown"


@pytest.mark.parametrize("option", ["--tags", "--skip-tags"])
def test_a_command_refuses_a_misspelt_tag(option):
    result = gpuherd("check", option, "mpi,mip")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "'mip'" in result.stderr


def play(tmp_path, playbook, *options):
    """None of these runs gets as far as the node, whose port is closed."""
    (tmp_path / "hosts").write_text("closed ansible_host=127.0.0.1 ansible_port=1\n")
    return run(BIN / "ansible-playbook", "-i", tmp_path / "hosts", playbook, *options)


@pytest.mark.parametrize(
    "option",
    [
        "--start-at-task=Observe the nodes",
        "--start-at-task=Role mpi: install MPI where there is none",
        "--start-at-task=Fail the nodes that do not pass",
        "--skip-tags=always",
    ],
)
def test_a_start_in_the_middle_is_refused_in_one_line(tmp_path, option):
    result = play(tmp_path, "site.yml", option)
    (line,) = [each for each in result.stdout.splitlines() if each.startswith("fatal:")]
    assert (result.returncode, "use --tags ROLE" in line) == (2, True)


def test_a_playbook_that_is_run_for_its_own_tags_leaves_gpuherd_out(tmp_path):
    plays = [{"import_playbook": str(ROOT / "site.yml"), "tags": ["gpu"]}]
    (tmp_path / "mine.yml").write_text(json.dumps(plays))
    result = play(tmp_path, tmp_path / "mine.yml", "--tags=web")
    assert (result.returncode, "Observe the nodes]" in result.stdout) == (0, False)
