"""The live view: its session alone, and in a real browser."""

import socket
import threading
import time
from contextlib import closing, contextmanager

import numpy as np
import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.support.wait import WebDriverWait
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from skillstack.commands.drive import for_driving
from skillstack.reports.drive.meshes import meshes
from skillstack.reports.drive.server import LocalServer, drive
from skillstack.reports.drive.session import Session
from skillstack.runs.building.construction import build_environment
from skillstack.runs.loading import open_run
from tests.browser import opened_browser
from tests.command_line import refusal, train


def session_of(run):
    opened = open_run(run, "cpu", trust=False)
    return Session(
        opened.stack,
        build_environment(
            for_driving(opened.config, None, "flat" if "walk" in str(run) else None), 1
        ),
    )


@contextmanager
def served(run, title=""):
    session, server, stop = session_of(run), LocalServer(0), threading.Event()
    (thread := threading.Thread(target=drive, args=(server, session, title, stop))).start()
    try:
        yield session, f"http://127.0.0.1:{server.get_port()}"
    finally:
        stop.set()
        thread.join()
        server.stop()


@pytest.fixture
def browser():
    with opened_browser("enable-unsafe-swiftshader", "window-size=640,480") as opened:
        yield opened


def until(browser, condition):
    WebDriverWait(browser, 60, 0.1).until(lambda _: condition())


def figures(browser):
    return browser.execute_script("return document.getElementById('figures')?.textContent ?? ''")


def test_a_key_turns_the_quadruped_and_releasing_it_makes_it_stand(browser):
    with served("skillstack/robot_walk", "<img src=x>") as (session, address):
        browser.get(address)
        until(browser, lambda: "yaw rate (rad/s)" in figures(browser))
        until(browser, lambda: browser.title == "skillstack drive")
        ActionChains(browser).key_down("a").perform()
        until(browser, lambda: session.shown.achieved[0, 2] > 0.5)
        ActionChains(browser).key_up("a").perform()
        until(browser, lambda: session.shown.achieved.abs().max() < 0.03)
        angles = []
        for _ in range(10):  # nor does it trot on the spot
            angles.append(session.data.qpos[7:].copy())
            time.sleep(0.07)
        assert np.ptp(angles, axis=0).max() < 0.1
        assert not browser.find_elements("css selector", "img[src=x]")
        fetched = browser.execute_script(
            "return performance.getEntriesByType('resource').map(x => x.name)"
        )
        assert all(address in each for each in fetched if each.startswith("http"))


def test_a_click_sends_the_arms_cube_there(browser):
    with served("skillstack/arm_skills") as (session, address):
        browser.get(address)
        until(browser, lambda: "achieved" in figures(browser))
        start, canvas = session.target, browser.find_element("css selector", "canvas")
        ActionChains(browser).move_to_element_with_offset(canvas, 0, 45).click().perform()
        until(browser, lambda: np.abs(session.target - start).max() > 0.03)
        until(
            browser, lambda: np.abs(session.data.body("cube0").xpos - session.target).max() < 0.02
        )


def test_only_this_machines_own_page_may_connect():
    with closing(socket.socket()) as taken:
        taken.bind(("127.0.0.1", 0))
        taken.listen()
        server = LocalServer(taken.getsockname()[1])
    try:
        address = f"ws://127.0.0.1:{server.get_port()}"
        assert server.get_host() == "127.0.0.1" and server.request_share_url() is None
        with pytest.raises(InvalidStatus, match="403"):
            connect(address, origin="http://127.0.0.1.example", proxy=None)
        connect(address, origin=address.replace("ws", "http"), proxy=None).close()
    finally:
        server.stop()


def test_the_ghost_is_where_the_ant_will_be():
    session = session_of("skillstack/ant_skills")
    session.steer(1, 0, 0)
    for _ in range(30):
        session.step()
    start, ghost = session.data.qpos[:2].copy(), session.predicted_pose()[:2]
    for _ in range(8):
        session.step()
    assert np.linalg.norm(ghost - session.data.qpos[:2]) < 0.5 * np.linalg.norm(ghost - start)


def test_a_click_moves_a_planners_goal_and_its_choices_show(tmp_path):
    train(tmp_path, "experiment=ant_goals")
    session = session_of(tmp_path)
    session.aim(np.array([-2.0, 0.0]))
    assert next(filter(None, (session.step() for _ in range(200)))) == "It reached the goal."
    assert list(session.choices()) == ["task → skill"]


def test_shapes_face_outwards_and_a_run_with_no_body_is_refused(skills_run):
    for _, _, vertices, faces in meshes(session_of("skillstack/arm_skills").model):
        assert np.linalg.det(vertices[faces]).sum() > 0
    assert "needs a MuJoCo environment" in refusal("drive", skills_run)
