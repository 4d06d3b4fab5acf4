import os
import shutil
from functools import partial

import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

MARKUP = (
    '<img src=x onerror="document.title=1"> <b>vermin</b>\n</p><script>document.title=2</script>'
)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    driver = shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    profile = tmp_path_factory.mktemp("chromium")
    flags = ["headless", "no-first-run", "no-proxy-server", f"user-data-dir={profile}"]
    flags += [f"disable-{name}" for name in ("gpu", "quic", "sync", "dev-shm-usage")]
    flags += ["disable-background-networking", "disable-component-update"]
    flags += ["host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("no-sandbox")
    for flag in flags:
        options.add_argument(f"--{flag}")
    # Given a driver's path, Selenium does not go looking for one to download.
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


@pytest.fixture
def find(browser):
    return partial(browser.find_elements, "css selector")


@pytest.fixture
def wait(browser):
    return WebDriverWait(browser, 60, poll_frequency=0.1)


def test_the_page_asks_for_the_key_and_shows_markup_as_text(start, browser, find, wait):
    service = start(key="sesame")
    browser.get(service.url)
    # The driver cannot type an emoji, which here tests the words' offsets.
    browser.execute_script("document.getElementById('post').value = '😀 '")
    find("#post")[0].send_keys(MARKUP)
    wait.until(lambda _: find("#key")[0].is_displayed())
    find("#key")[0].send_keys("sesame\n")
    wait.until(lambda _: find("#result")[0].is_displayed())

    assert [row.text for row in find("#scores tr")] == [
        *("hate 0.471", "neither 0.471", "offensive 0.059")  # 8 : 8 : 1
    ]
    assert not find("#attribute-section")[0].is_displayed()
    assert find("#words")[0].get_property("textContent") == f"😀 {MARKUP}"
    [mark] = find("#words *")
    assert (mark.text, mark.get_attribute("title")) == ("<b>vermin</b>", "+0.371")
    assert mark.value_of_css_property("background-color") == "rgba(255, 122, 92, 1)"
    assert browser.title == "hatezoo" and not find("main img, main b, main script")

    loaded = browser.execute_script("return performance.getEntriesByType('resource')")
    assert {one["name"] for one in loaded} == {f"{service.url}/v1/predict"}
    assert [line for line in browser.get_log("browser") if line["source"] != "network"] == []


def test_attributes_are_shown_and_explained_for_a_multi_label_model(start, browser, find, wait):
    service = start(attributes=["insult", "threat"], benign=None, label_thresholds=[0.9] * 3)
    browser.get(service.url)
    browser.execute_script("document.getElementById('post').value = 'hurt that fool'")
    find("form button")[0].click()
    wait.until(lambda _: find("#result")[0].is_displayed())
    assert find("#prediction")[0].text == "no label"
    assert [row.text for row in find("#attributes tr")] == ["insult 0.500", "threat 0.750"]

    find("#attributes button")[1].click()
    wait.until(lambda _: find("#label")[0].text == "threat")
    assert [(one.text, one.get_attribute("title")) for one in find("mark")] == [("hurt", "+0.700")]
    assert find("[aria-pressed=true]") == [browser.switch_to.active_element]
