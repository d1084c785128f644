"""The page that `play` writes, in a real browser."""

import json
import math
import re
import time
from functools import partial

import mujoco
import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

import skillstack as ss
from skillstack.reports.explorer.page import explorer_page
from skillstack.reports.explorer.recording import record
from skillstack.runs.loading import open_run
from skillstack.runs.media import write_explorer
from tests.browser import opened_browser
from tests.command_line import ROOT, train
from tests.mazes.corridor import CORRIDOR
from tests.parts import level, skill_level, tiny_sac, trained


@pytest.fixture(scope="module")
def browser():
    with opened_browser("disable-gpu", "window-size=1280,800") as opened:
        yield opened


def find(browser, selector):
    return browser.find_element("css selector", selector)


def visit(browser, path):
    browser.get(path.as_uri())
    find(browser, "#play").click()
    find(browser, "#time").send_keys(Keys.HOME)
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def centre(browser, selector):
    return [float(find(browser, selector).get_attribute(each)) for each in ("cx", "cy")]


def step_shown(browser):
    return int(find(browser, "#time").get_attribute("value"))


def touch(browser, selector, heights):
    """Draw a finger through `heights` at the element's left, and return the episode then picked."""
    element = find(browser, selector)
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
    box = browser.execute_script("return arguments[0].getBoundingClientRect()", element)
    points = [[{"x": box["x"] + 50, "y": box["y"] + box["height"] / 2 + x}] for x in heights]
    kinds = ["touchStart", *["touchMove"] * (len(heights) - 1), "touchEnd"]
    for kind, at in zip(kinds, [*points, []], strict=True):
        browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": at})
    time.sleep(1)  # for the tap to become a click, or the scrolling to end
    return find(browser, "#episode").get_attribute("value")


def page_of(folder, episodes, max_steps, *settings):
    train(folder / "run", *settings, "evaluation.count=0")
    run = open_run(folder / "run", "cpu", trust=False)
    run.config["evaluation"]["max_steps"] = max_steps
    write_explorer(run, "run", episodes, folder / "page.html")
    return folder / "page.html"


@pytest.fixture(scope="module")
def goals(tmp_path_factory):
    return page_of(tmp_path_factory.mktemp("goals"), 3, None, "experiment=ant_goals")


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    settings = ["experiment=ant_latent_skills", "steps=0", "env.num_envs=2"]
    return page_of(tmp_path_factory.mktemp("learned"), 4, 30, *settings)


def test_a_success_is_named_drawn_within_its_tolerance_and_held(browser, goals):
    visit(browser, goals)
    assert "task needs no training; skill trained for" in find(browser, "h1 + p").text
    assert "reached the goal" in find(browser, "#episode :checked").text
    assert "reached the goal" in find(browser, "#outcome").text
    radius, gaps = float(find(browser, ".paths .goal").get_attribute("rx")), []
    for key in (Keys.HOME, Keys.END):
        find(browser, "#time").send_keys(key)
        gaps.append(math.dist(centre(browser, ".here"), centre(browser, ".paths .goal")))
    assert gaps[0] > radius >= gaps[1] > 0.7 * radius
    in_the_scene = float(find(browser, "#body .goal").get_attribute("rx"))
    shadow = browser.execute_script("return document.querySelector('#body [opacity]').getBBox()")
    below = shadow["x"] + shadow["width"] / 2, shadow["y"] + shadow["height"] / 2
    assert math.dist(centre(browser, "#body .goal"), below) < 1.3 * in_the_scene
    began = time.monotonic()
    find(browser, "#play").click()
    last = int(find(browser, "#time").get_attribute("max"))
    WebDriverWait(browser, 20, 0.05).until(lambda _: step_shown(browser) < last)
    assert time.monotonic() - began > 1


def test_a_pick_starts_over_stays_paused_and_survives_a_reload(browser, goals):
    visit(browser, goals)
    find(browser, "#time").send_keys(Keys.END)
    Select(find(browser, "#episode")).select_by_index(2)
    assert step_shown(browser) == 0 and find(browser, "#play").text == "Play"
    assert find(browser, "#total").text == "3 episodes, 3 reached the goal"
    browser.refresh()
    assert find(browser, "#episode").get_attribute("value") == "2"
    listed = int(find(browser, "#episode").get_attribute("value"))
    lines = browser.find_elements("css selector", ".paths polyline[cursor]")
    assert lines[listed].get_attribute("opacity") == "1"


def test_a_phone_scrolls_down_only_and_a_swipe_picks_nothing(browser, learned):
    phone = {"width": 390, "height": 600, "deviceScaleFactor": 1, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": True})
    try:
        browser.get(learned.as_uri())
        assert browser.execute_script("return document.documentElement.scrollWidth") == 390
        assert touch(browser, "#picker", [0, -20, -40, -60]) == "0"
        assert touch(browser, "#picker", [0]) == "2"
    finally:
        browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": False})
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_a_walk_on_stairs_shows_its_command_its_ground_and_its_pushes(browser, tmp_path):
    settings = "experiment=robot_walk", "steps=0", "levels.skill.load=skillstack/robot_walk"
    world = "terrain=rough", "env.kwargs.randomize={push:0.1}", "env.num_envs=2"
    visit(browser, page_of(tmp_path, 2, 55, *settings, *world))
    assert "a velocity in the body's frame" in find(browser, "#meaning").text
    assert browser.find_elements("css selector", ".ground path") and not find(browser, ".push").text
    pose = find(browser, ".limbs").get_attribute("innerHTML")
    ActionChains(browser).click_and_hold(find(browser, "#body")).move_by_offset(
        60, 0
    ).release().perform()
    assert find(browser, ".limbs").get_attribute("innerHTML") != pose
    find(browser, "#time").send_keys(Keys.END)
    assert find(browser, ".push").text == "pushed" and find(browser, "#clock").text.startswith(
        "2.20 s"
    )
    *name, commanded, achieved = find(browser, "#readout tr:nth-child(2)").text.split()
    assert name == ["forwards", "(m/s)"] and float(achieved) == pytest.approx(
        float(commanded), abs=0.5
    )


def test_a_learned_space_is_drawn_beside_the_paths(browser, learned):
    visit(browser, learned)
    assert "skill is untrained" in find(browser, "h1 + p").text
    assert find(browser, "main section:last-child h2").text == "The learned space"
    start = centre(browser, "main section:last-child .here")
    find(browser, "#time").send_keys(Keys.END)
    assert centre(browser, "main section:last-child .here") != start


def test_discrete_skills_are_listed_by_their_index(browser, tmp_path):
    discrete = ["command@levels.skill.command=discrete", "levels.skill.command.size=3"]
    visit(browser, page_of(tmp_path, 3, 9, "experiment=point_skills", "steps=0", *discrete))
    Select(find(browser, "#episode")).select_by_visible_text("skill 2")
    assert find(browser, "#typed code").text == "command=2"
    assert not find(browser, "#picker").is_displayed()
    find(browser, "#copy").click()
    assert browser.execute_script("return getSelection().toString()") == "command=2"


def test_a_robot_of_meshes_is_drawn_at_its_size(browser, tmp_path):
    corners = " ".join(
        f"{x} {y} {z}" for x in (-0.2, 0.2) for y in (-0.06, 0.06) for z in (-0.04, 0.04)
    )
    spec = mujoco.MjSpec.from_file(str(ROOT / "skillstack/sim/legged/quadruped.xml"))
    spec.add_mesh(name="hull", uservert=list(map(float, corners.split())))
    trunk = spec.worldbody.first_body().first_geom()
    trunk.type, trunk.meshname, trunk.fromto = mujoco.mjtGeom.mjGEOM_MESH, "hull", [np.nan] * 6
    (robot := tmp_path / "meshes.xml").write_text(spec.to_xml())
    settings = ["experiment=robot_skills", f"robot={robot}", "steps=0", "env.num_envs=2"]
    visit(browser, page_of(tmp_path, 2, 5, *settings))
    hull = browser.execute_script("return [data.body.radii[0], data.body.poses[0][0][0]]")
    assert hull[0] == pytest.approx(60, abs=1)
    assert math.dist(hull[1][:3], hull[1][3:]) + 2 * hull[0] == pytest.approx(400, abs=3)
    assert 100 < find(browser, ".limbs").rect["width"] < find(browser, "#body").rect["width"]


def test_the_timeline_has_a_key_lines_up_and_draws_the_commanded_place(browser, tmp_path):
    visit(browser, page_of(tmp_path, 2, 40, "experiment=three_levels", "steps=0"))
    slider, rows = (
        find(browser, "#time").rect,
        browser.find_elements("css selector", "#timeline svg"),
    )
    assert len(rows) == 2 and len(browser.find_elements("css selector", ".key span")) == 8
    for row in (each.rect for each in rows):
        assert (row["x"], row["width"]) == (slider["x"] + 8, slider["width"] - 16)
        assert row["y"] + row["height"] < browser.execute_script("return innerHeight")
    first = browser.execute_script("return data.episodes[0].decisions[0][0]")
    told = np.array(first["label"].split(","), float)  # episodes start within 0.1 of the origin
    np.testing.assert_allclose(first["place"], told, atol=0.11)
    drawn = [float(find(browser, ".place").get_attribute(x)) for x in "xy"]
    way = np.subtract(drawn, centre(browser, ".here")) * [1, -1]
    assert math.atan2(*way) == pytest.approx(math.atan2(*first["place"]), abs=0.01)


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
        assert find(browser, "#typed code").text == f"command=[{label.removeprefix('skill ')}]"
        find(browser, "#time").send_keys(Keys.HOME)
        pose = find(browser, ".limbs").get_attribute("innerHTML")
        assert centre(browser, ".expected") == centre(browser, ".here")
        find(browser, "#time").send_keys(Keys.END)
        assert find(browser, ".limbs").get_attribute("innerHTML") != pose
        predicted = find(browser, ".predicted").get_attribute("points").split()
        assert len(predicted) == 41
        assert centre(browser, ".expected") == [float(x) for x in predicted[-1].split(",")]
        error, move = map(float, re.findall(r"\d+\.\d+", find(browser, ".error").text))
        ends.append(centre(browser, ".here"))
        start = np.array(predicted[0].split(","), float)
        drawn = np.linalg.norm(np.subtract([centre(browser, ".expected"), start], ends[-1]), axis=1)
        assert error / move == pytest.approx(drawn[0] / drawn[1], rel=0.02)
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
