"""A real browser, with no network of its own."""

import os
import shutil

import pytest
from selenium import webdriver

OFFLINE = "headless disable-quic no-first-run disable-background-networking disable-sync"


def opened_browser(*flags):
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in [*OFFLINE.split(), "disable-component-update", *flags]:
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(options, webdriver.ChromeService(driver))
