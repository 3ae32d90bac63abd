"""Print what users install, each pinned to the lower bound that pyproject.toml gives it."""

import sys
import tomllib
from pathlib import Path


def lowest(requirement: str) -> str:
    versions, semicolon, marker = requirement.partition(";")
    if ">=" not in versions:
        sys.exit(f"pyproject.toml: {requirement} has no lower bound")
    return versions.replace(">=", "==") + semicolon + marker


if __name__ == "__main__":
    with (Path(__file__).parents[1] / "pyproject.toml").open("rb") as stream:
        project = tomllib.load(stream)["project"]
    for requirement in project["dependencies"] + project["optional-dependencies"]["gym"]:
        print(lowest(requirement))
