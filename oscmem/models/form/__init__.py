"""Musical form: the phrases that all voices share, and the sections that they make up."""

from oscmem.models.form.model import FormModel

__all__ = ["FormModel"]
