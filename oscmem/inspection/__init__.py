"""Reports on seeds: as values (`study`), as terminal text (`summary`) and as a figure (`plot`)."""

from oscmem.inspection.study import Study, study

__all__ = ["Study", "study"]
