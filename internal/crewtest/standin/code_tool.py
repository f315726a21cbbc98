"""Stands in for CodeInterpreterTool in each era. None of them ever has Docker."""

from __future__ import annotations

import builtins
import importlib
import shutil

WITHHELD = {"exec", "eval", "open", "compile", "input", "__import__"}


def say(colour: str, text: str) -> None:
    """Print as CrewAI does: in colour, even into a pipe."""
    print(f"{colour} {text}\033[00m")


def report_no_docker() -> None:
    """Print what the real tool's look for Docker does."""
    installed = "Docker is installed but not running or inaccessible."
    say("\033[1m\033[95m", installed if shutil.which("docker") else "Docker is not installed")


class Tool:
    """What every era shares."""

    name = "Code Interpreter"

    def run(self, *, code: str, libraries_used: list[str]) -> object:
        """Forward to _run."""
        return self._run(code=code, libraries_used=libraries_used)

    def _run(self, **kwargs: object) -> object:
        if "libraries_used" not in kwargs:
            raise ValueError("libraries_used is required")
        return self.without_docker(str(kwargs["code"]))

    def without_docker(self, code: str) -> object:
        """Do what this era does when Docker is unreachable."""
        raise NotImplementedError


class DockerOnlyTool(Tool):
    """Up to 0.40.1: the Docker SDK raises."""

    def without_docker(self, code: str) -> object:
        """Raise the SDK's error."""
        errors = importlib.import_module("docker.errors")
        raise errors.DockerException("Error while fetching server API version")


class FallingBackTool(Tool):
    """From 0.42.0 to 1.10: the code runs in this process."""

    def without_docker(self, code: str) -> object:
        """Run the code with fewer builtins, and return its result variable."""
        report_no_docker()
        say("\033[93m", "Running code in restricted sandbox")
        allowed = {k: v for k, v in vars(builtins).items() if k not in WITHHELD}
        variables: dict[str, object] = {}
        try:
            exec(code, {"__builtins__": allowed}, variables)
        except Exception as error:
            return f"An error occurred: {error}"
        return variables.get("result", "No result variable found.")


class FailingClosedTool(Tool):
    """From 1.11 to 1.13: the tool refuses."""

    def without_docker(self, code: str) -> object:
        """Print the refusal and raise it."""
        report_no_docker()
        refusal = "Docker is required for safe code execution but is not available."
        print(refusal)
        raise RuntimeError(refusal)
