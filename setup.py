"""What pyproject.toml cannot say: the top-level templates/ and static/ are built into the package."""

from setuptools import find_namespace_packages, setup

SHELL = {"memoryhub.templates": "templates", "memoryhub.static": "static"}

setup(
    packages=[*find_namespace_packages(include=["memoryhub*"], exclude=["*.__pycache__"]), *SHELL],
    package_dir=SHELL,
)
