import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from gpuherd.model.settings import HostSettings, parse, refuse_misspelt, variable_names
from gpuherd.policy.steps import PART_OF_ROLE, Step
from gpuherd.util.errors import InputError
from tests.support import ROOT

ANY_YAML = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | st.sampled_from(["[", "{a"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
)


@pytest.mark.parametrize(
    "users", [["ana", "bo"], "ana,bo", "ana bo", '["ana", {"name": "bo"}]', ["ana", "bo", "ana"]]
)
def test_users_read_the_same_in_every_form(users):
    assert [each.name for each in parse(HostSettings, {"gpuherd_users": users}).users] == [
        "ana",
        "bo",
    ]


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("gpuherd_parts", {"mpi": "maybe"}, "gpuherd_parts.mpi: 'maybe': must be 'manage'"),
        ("gpuherd_parts", {"mip": "skip"}, "'mip'"),
        ("gpuherd_ignore", ["access.grup"], "did you mean access.group"),
        ("gpuherd_users", ["a;b"], "not a valid user"),
        ("gpuherd_users", ["-rf"], "not a valid user"),
        ("gpuherd_users", [{"name": "a", "craete": True}], "craete: unknown key"),
        ("gpuherd_users", ["a", {"name": "a", "create": True}], "listed twice"),
        ("gpu_access_groups", ["docker"], "grants more than the GPU"),
        ("mpi_network", "10.0.0.1", "not a subnet"),
        ("mpi_slots", 0, "gpu, core or a number"),
        ("gpu_driver_compute_mode", "prohibited", "must be"),
        ("cuda_toolkit_version", "12", "not a version"),
        ("user_env_variables", {"PATH": "/bin"}, "replace the user's own"),
        ("user_env_variables", {"A": "1\nreboot"}, "one line"),
    ],
)
def test_a_bad_value_is_named(name, value, words):
    with pytest.raises(InputError) as refusal:
        parse(HostSettings, {name: value})
    assert words in str(refusal.value)


@given(st.sampled_from(variable_names(HostSettings)), ANY_YAML)
def test_any_value_is_taken_or_refused_by_its_name(name, value):
    try:
        settings = parse(HostSettings, {name: value})
    except InputError as refusal:
        assert str(refusal).startswith(name) or f": {name} needs" in str(refusal)
    else:
        assert HostSettings.model_validate_json(settings.model_dump_json()) == settings


def test_a_misspelt_variable_is_refused_and_a_sites_own_is_not():
    with pytest.raises(InputError, match="did you mean gpuherd_users"):
        refuse_misspelt(["gpuherd_rack", "gpuherd_user"])


@pytest.mark.parametrize("role", PART_OF_ROLE)
def test_a_roles_defaults_specification_and_the_controller_agree(role):
    folder, own = ROOT / "roles" / role, HostSettings().model_dump()
    specs = yaml.safe_load((folder / "meta/argument_specs.yml").read_text())["argument_specs"]
    defaults_file = folder / "defaults/main.yml"
    defaults = yaml.safe_load(defaults_file.read_text()) if defaults_file.exists() else {}
    options = specs["main"].get("options", {})
    entry_points = {e for step in Step if step.role == role for e in (step.value, step.taken_by)}
    assert {f"{role}/{name}" for name in specs} == {f"{role}/main", *entry_points}
    assert set(options) == set(defaults)
    for name in set(options) - {f"{role}_users"}:
        assert options[name]["default"] == defaults[name] == own.get(name, defaults[name])
