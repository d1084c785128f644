"""The page that `play` writes, in a real browser."""

import json
import os
import shutil
from functools import partial

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

import skillstack as ss
from skillstack.reports.explorer.page import explorer_page
from skillstack.reports.explorer.recording import record
from skillstack.runs.loading import open_run
from skillstack.runs.media import write_explorer
from tests.mazes.corridor import CORRIDOR
from tests.parts import level, skill_level, tiny_sac, trained

OFFLINE = "headless disable-gpu disable-quic no-first-run disable-background-networking"


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = [*OFFLINE.split(), "disable-component-update", "disable-sync", "window-size=1300,800"]
    for flag in flags + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


def find(browser, selector):
    return browser.find_element("css selector", selector)


def visit(browser, path):
    browser.get(path.as_uri())
    find(browser, "#play").click()
    find(browser, "#time").send_keys(Keys.HOME)
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def test_the_map_shows_the_graph_as_it_grew_and_the_route(browser, tmp_path):
    environment = ss.make_environment(CORRIDOR, 4)
    planner = level(partial(ss.RoutePlanner, warmup_decisions=20))
    stack = trained(environment, 800, task=planner, skill=skill_level(control_interval=2))
    (page := tmp_path / "page.html").write_text(
        explorer_page("", "", record(stack, environment, 5))
    )
    visit(browser, page)
    assert find(browser, "#map h2").text == "The map: it ran out of time after 5 steps"
    assert len(find(browser, ".route").get_attribute("points").split()) > 2
    whole = find(browser, ".graph").get_attribute("d").count("M")
    find(browser, "#growth").send_keys(Keys.HOME, Keys.PAGE_UP, Keys.PAGE_UP)
    assert 0 < find(browser, ".graph").get_attribute("d").count("M") < whole


def test_dragging_picks_a_skill_and_the_body_goes_that_way(browser, tmp_path):
    run = open_run("skillstack/ant_skills", "cpu", trust=False)
    run.config["evaluation"]["max_steps"] = 40
    write_explorer(run, "ant", 4, tmp_path / "page.html")
    visit(browser, tmp_path / "page.html")
    ends = []
    for x, y, label in [(0, -60, "skill 0.00, 1.00"), (-60, 5, "skill -1.00, 0.00")]:
        drag = ActionChains(browser).click_and_hold(find(browser, "#picker"))
        drag.move_by_offset(x, y).release().perform()
        assert find(browser, "#episode :checked").text == label
        find(browser, "#time").send_keys(Keys.HOME)
        pose = find(browser, ".limbs").get_attribute("innerHTML")
        find(browser, "#time").send_keys(Keys.END)
        assert find(browser, ".limbs").get_attribute("innerHTML") != pose
        predicted = find(browser, ".predicted").get_attribute("points").split()
        assert len(predicted) == 41
        ends.append([float(find(browser, ".here").get_attribute(each)) for each in ("cx", "cy")])
    assert np.abs(np.subtract(*ends)).max() > 100
    find(browser, "#play").click()
    WebDriverWait(browser, 5).until(lambda _: "step 40" not in find(browser, "#clock").text)


def test_the_timeline_shows_each_decision_and_names_stay_text(browser, tmp_path):
    name = "</script><img src=x onerror=document.title=1>$script & é"
    environment = ss.make_environment("skillstack/PointGoal-v0", 2, groups={name: "position"})
    middle = level(tiny_sac, command=ss.Box(1), control_interval=2)
    skill = skill_level(dads={"features": [name]}, control_interval=3)
    stack = trained(environment, 0, task=level(tiny_sac), middle=middle, skill=skill)
    page = explorer_page(name, name, record(stack, environment, max_steps=12))
    (tmp_path / "page.html").write_text(page, encoding="utf-8")
    visit(browser, tmp_path / "page.html")
    assert browser.title == find(browser, "h1").text == name
    assert f"change in {name}[0]" in find(browser, ".paths").text
    assert not browser.find_elements("css selector", "img")
    rows = [
        row.find_elements("css selector", "rect")
        for row in browser.find_elements("css selector", "#timeline svg")
    ]
    assert [[int(x.get_attribute("x")) for x in row] for row in rows] == [[0, 6], [0, 3, 6, 9]]
    rows[1][3].click()
    top, below = (each.text for each in browser.find_elements("css selector", ".command"))
    assert top.startswith("task told middle") and top.endswith("at step 6")
    assert below.startswith("middle told skill") and below.endswith("at step 9")


def test_the_prediction_is_near_the_path_of_a_skill_that_does_as_it_is_told():
    environment = ss.make_environment("skillstack/PointMass-v0", 8)
    skill = skill_level(dads={"learning_rate": 0.01, "std": 0.5})
    recording = record(trained(environment, 4000, skill=skill), environment, None)
    (view,) = json.loads(json.dumps(recording, allow_nan=False))["views"]
    ends = np.array(view["paths"])[:, -1]
    assert np.linalg.norm(ends, axis=1).min() > 4
    np.testing.assert_allclose(np.array(view["predicted"])[:, -1], ends, atol=0.8)
