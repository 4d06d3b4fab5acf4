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


@pytest.fixture
def page(start, browser):
    browser.get(start(threshold=0.5).url)


@pytest.fixture
def submit(browser, find, wait):
    """Scores a post, and returns the verdict."""

    def submitted(text):
        browser.execute_script("document.getElementById('post').value = arguments[0]", text)
        find("form button")[0].click()
        wait.until(lambda _: find("#result[aria-busy=false]"))
        return find("#verdict")[0].text

    return submitted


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
    assert mark.value_of_css_property("background-color") == "rgba(255, 122, 92, 0.75)"
    assert browser.title == "hatezoo" and not find("main img, main b, main script")

    loaded = browser.execute_script("return performance.getEntriesByType('resource')")
    assert {one["name"] for one in loaded} == {f"{service.url}/v1/predict"}
    assert [line for line in browser.get_log("browser") if line["source"] != "network"] == []


def test_attributes_are_shown_and_explained_for_a_multi_label_model(
    start, browser, find, wait, submit
):
    service = start(attributes=["insult", "threat"], benign=None, label_thresholds=[0.9] * 3)
    browser.get(service.url)
    submit("hurt that fool")
    assert find("#verdict")[0].text == "Not flagged"
    assert "hate 0.083 (threshold 0.900)" in find("#reason")[0].text
    assert [row.text for row in find("#attributes tr")] == ["insult 0.500", "threat 0.750"]

    find("#attributes button")[1].click()
    wait.until(lambda _: find("#label")[0].text == "threat (0.750)")
    assert [(one.text, one.get_attribute("title")) for one in find("#words mark")] == [
        ("hurt", "+0.700"),
        ("that", "+0.233"),
    ]
    assert find("[aria-pressed=true]") == [browser.switch_to.active_element]

    submit("hurt that other fool")
    assert find("#label")[0].text == "neither (0.667)" and not find("[aria-pressed=true]")


def test_the_verdict_and_its_colours(page, find, wait, submit):
    assert submit("you fool fool") == "Not flagged"
    assert find("#reason")[0].text.endswith("harm is 0.429, and the threshold is 0.500.")
    marks = find("#words mark")  # Each fool weighs about 0.2.
    colours = [mark.value_of_css_property("background-color") for mark in marks]
    assert colours == ["rgba(190, 190, 190, 0.25)"] * 2
    assert submit("you vermin") == "Flagged: hate"

    submit("fool " * 200)
    [hate] = [button for button in find("#scores button") if button.text == "hate"]
    hate.click()  # Its probability is 1/410, and a word weighs about half.
    wait.until(lambda _: find("#heaviest")[0].text.startswith("fool -0.001, "))
    submit("hello there")
    assert find("#heaviest")[0].text == "No single word moves the score."


def test_what_cannot_be_judged_is_said(page, find, submit):
    assert submit(" ") == submit("http://example.com/a") == "Nothing to read"
    assert submit("Ich finde diesen Beitrag wirklich schlecht") == "Cannot judge"
    assert "German" in find("#reason")[0].text and not find("#scores")[0].is_displayed()
    assert submit("Мне кажется, что эта статья совсем не интересная, fool") == "Not flagged"
    assert "Much of the post looks like Russian" in find("#reason")[0].text
    assert submit("да") == "Cannot judge" and "another language" in find("#reason")[0].text


def test_an_old_result_is_marked_and_a_slow_request_ends(page, browser, find, wait, submit):
    submit("hello")
    browser.execute_script("window.timers = []; setTimeout = (work) => timers.push(work)")
    find("#post")[0].send_keys(" stall")
    assert find("#status")[0].text == "The post has changed…"
    assert find("#result")[0].value_of_css_property("opacity") == "0.4"
    browser.execute_script("timers.at(-1)()")  # The pause after typing.
    assert find("#status")[0].text == "Scoring…"
    browser.execute_script("timers.at(-1)()")
    wait.until(lambda _: "No answer in 30 seconds" in find("#problem")[0].text)
    assert not find("#result")[0].is_displayed()


@pytest.mark.parametrize("text", ["مرحبا you vermin שלום go away", "one \u202etwo three vermin"])
def test_words_stay_in_the_order_in_which_they_were_typed(page, browser, submit, text):
    submit(text)
    lefts = browser.execute_script("""
        const nodes = [...document.getElementById("words").childNodes];
        return nodes.filter((node) => node.textContent.trim()).map((node) => {
            const range = new Range();
            range.selectNode(node);
            return range.getBoundingClientRect().left;
        })""")
    assert lefts == sorted(lefts) and len(lefts) == len(text.split())


def test_a_long_posts_verdict_and_worst_passage_fit_on_a_phone(page, browser, find, submit):
    phone = {"width": 360, "height": 640, "deviceScaleFactor": 1, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    assert (
        submit("The garden is lovely. " * 100 + "You vermin. " + "So it is. " * 50)
        == "Flagged: hate"
    )
    [mark] = find("#passage mark")
    assert mark.text == "vermin." and mark.rect["y"] + mark.rect["height"] < 640
    assert browser.execute_script("return document.documentElement.scrollWidth") == 360
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
