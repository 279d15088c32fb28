"""Recorded observations, and the product's answers to them."""

import json

from gpuherd.diagnosis.judge import judge
from gpuherd.observation import Contact, Observation
from gpuherd.state.node import Node
from gpuherd.wishes import Wishes
from tests.support import FIXTURES


def recorded(name):
    return json.loads((FIXTURES / f"{name}.json").read_text())


def probe_of(seen):
    return seen["users"][0]["probe"]


def device(seen, path):
    return next(each for each in seen["device_nodes"] if each["path"] == path)


def contact(seen):
    return Contact(observation=Observation.model_validate(seen))


def node(seen, **wishes):
    return Node(Observation.model_validate(seen), Wishes(**wishes))


def judged(seen, **wishes):
    return judge(contact(seen), Wishes(**wishes))


def fixes(seen, **wishes):
    return [(each.id, each.fix) for each in judged(seen, **wishes).findings]
