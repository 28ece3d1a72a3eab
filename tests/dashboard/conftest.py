import pytest

from tests.dashboard.support import BROWSER_NAME, launch_browser, run_dashboard
from tests.support import LoopbackClient, ServerProcess


@pytest.fixture(scope="package")
def server():
    with ServerProcess("--preset", "gale", "--voices", 2, "--tempo", 240) as running_server:
        yield running_server


@pytest.fixture(scope="package")
def url(server):
    with run_dashboard(server.port) as (_, dashboard_url):
        yield dashboard_url


@pytest.fixture
def osc_client(server):
    """A second client of the server, in the role of a host such as Pd."""
    with LoopbackClient(server.port) as client:
        yield client


@pytest.fixture(scope="module")
def download_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def browser(download_directory):
    with launch_browser(BROWSER_NAME, downloads_path=download_directory) as running_browser:
        yield running_browser


@pytest.fixture(scope="module")
def monitored_page(browser, url):
    """The open page, and a list of its console messages, exceptions and requests to other origins."""
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    problems = []
    # Chromium warns about the `getImageData` calls of `count_colored_pixels`.
    page.on("console", lambda line: "willReadFrequently" in line.text or problems.append(line.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on(
        "request",
        lambda request: request.url.removeprefix("blob:").startswith(url) or problems.append(request.url),
    )
    page.goto(url)
    page.wait_for_selector("#health.alive", timeout=60_000)
    yield page, problems
    page.close()


@pytest.fixture
def page(monitored_page):
    """The open page. After each test, asserts that it has logged nothing and requested no other origin."""
    page, problems = monitored_page
    page.set_viewport_size({"width": 1280, "height": 800})
    yield page
    assert problems == []
