"""Writes pip constraints that hold each dependency in setup.cfg at its lower bound."""

import configparser
import sys
from pathlib import Path

from packaging.requirements import Requirement

setup = configparser.ConfigParser()
setup.read(Path(__file__).parent.parent / "setup.cfg")
lines = (setup["options"]["install_requires"] + setup["options.extras_require"]["all"]).split("\n")
pins = {
    f"{requirement.name}=={bound.version}\n"
    for requirement in map(Requirement, filter(None, lines))
    for bound in requirement.specifier
    if bound.operator == ">="
}
Path(sys.argv[1]).write_text("".join(sorted(pins)))
