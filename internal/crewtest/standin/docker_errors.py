"""Stands in for docker.errors."""


class DockerException(Exception):  # noqa: N818
    """The base of the Docker SDK's errors."""
