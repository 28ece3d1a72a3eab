"""The generative models. Each is imported only when a voice uses it."""

from pkgutil import resolve_name

from oscmem.controls.model_registry import MODEL_SPECS
from oscmem.models.base import GenerativeModel, LearnedArrays, NetworkView, Step, StepContext, StepNote


def load_model_class(model: str) -> type[GenerativeModel]:
    """Import and return the class of the registered model with the name `model`."""
    return resolve_name(MODEL_SPECS[model].class_path)


__all__ = [
    "GenerativeModel",
    "LearnedArrays",
    "NetworkView",
    "Step",
    "StepContext",
    "StepNote",
    "load_model_class",
]
