import os

import pytest
from hypothesis import HealthCheck, Phase, settings

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Idle BLAS threads spin, which slows the other workers.

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    phases=[Phase.explicit, Phase.generate],  # Shrinking a failure can take minutes.
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def isolated_data_directory(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OSCMEM_DATA", str(tmp_path_factory.mktemp("data")))
        yield


def pytest_terminal_summary(terminalreporter):
    if _has_forbidden_skips(terminalreporter):
        terminalreporter.write_line("OSCMEM_NO_SKIPS is set, so the skips above fail this run.", red=True)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and _has_forbidden_skips(reporter):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def _has_forbidden_skips(reporter):
    return os.environ.get("OSCMEM_NO_SKIPS") and reporter.stats.get("skipped")
