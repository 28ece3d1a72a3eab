"""Snapshot migrations. Each subpackage converts one released version to the next.

A migration works on plain trees and holds its own copy of every constant of the version that it reads.
It imports no model or engine code, so later changes to that code cannot alter it.
"""

from oscmem.instrument.migrations import snapshot_v1
from oscmem.storage.migration import Migrations

SNAPSHOT_MIGRATIONS: Migrations = {1: snapshot_v1.migrate_snapshot}
