"""Typed messages between the server and its worker process. They travel as trees; nothing is pickled."""

from dataclasses import dataclass
from typing import ClassVar

from oscmem.errors import OscmemError
from oscmem.storage.state import Tree


@dataclass(frozen=True)
class JobMessage:
    """The base of job requests and results. Each field holds tree data or a declared stored type."""

    _classes: ClassVar[dict[str, type[JobMessage]]] = {}

    def __init_subclass__(cls) -> None:
        JobMessage._classes[cls.__name__] = cls

    def to_tree(self) -> Tree:
        return {"class": type(self).__name__, "fields": dict(vars(self))}

    @staticmethod
    def from_tree(tree: Tree) -> JobMessage:
        return JobMessage._classes[tree["class"]](**tree["fields"])


@dataclass(frozen=True)
class JobFailure(JobMessage):
    text: str
    """The text of `/error`."""

    @classmethod
    def from_exception(cls, error: Exception) -> JobFailure:
        return cls(
            str(error) if isinstance(error, OscmemError) else f"the job failed unexpectedly ({error!r})"
        )
