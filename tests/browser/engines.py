"""Drive Firefox and WebKit by WebDriver. Playwright drives only its own builds of them."""

import io
import os
import shutil
import time
from base64 import b64decode

import numpy as np
import pytest
from PIL import Image
from selenium import webdriver
from selenium.webdriver.common.by import By

from .lab import PATIENCE_SECONDS, until

# The context that `render/gpu.ts` shares through the page.
CONTEXT = "self[Object.getOwnPropertySymbols(self).find(key => key.description?.startsWith('tugmap#'))].gpu.gl"


def _driver(name):
    if not (path := shutil.which(name)) or "DISPLAY" not in os.environ:
        pytest.skip(f"It needs {name} and a display, which `.ci/run browsers` sets up.")
    return path


def firefox():
    options = webdriver.FirefoxOptions()
    options.set_preference("webgl.force-enabled", True)  # on Mesa's software renderer
    options.set_preference("network.dns.disabled", True)  # so that it reaches nothing but the server
    return webdriver.Firefox(options, webdriver.FirefoxService(_driver("geckodriver")))


def webkit():
    return webdriver.WebKitGTK(service=webdriver.WebKitGTKService(_driver("WebKitWebDriver")))


class Window:
    """A browser's window that shows one view. Each method waits for what it needs."""

    def __init__(self, driver):
        self.driver, self.script = driver, driver.execute_script
        driver.set_window_size(1200, 1000)
        driver.set_page_load_timeout(PATIENCE_SECONDS)

    def find(self, selector):
        return until(lambda: self.driver.find_elements(By.CSS_SELECTOR, selector), selector)[0]

    def press(self, label):
        self.find(f'.tugmap button[aria-label="{label}"]').click()

    def wait_text(self, selector, text):
        read = "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent).join()"
        until(lambda: text in self.script(read, selector), repr(text))

    def pixels(self):
        url = self.script("return arguments[0].toDataURL()", self.find(".tm-points"))
        return np.asarray(Image.open(io.BytesIO(b64decode(url.partition(",")[2]))).convert("RGBA"))

    def changed(self, before=None):
        """The next picture that is not blank and differs from `before`."""
        return until(lambda: (now := self.pixels()).any() and not np.array_equal(now, before) and [now], "a picture")[0]

    def settle(self):
        """Wait until the points and the camera keep still."""
        before = None
        while not np.array_equal(before, now := self.pixels()):
            before = now
            time.sleep(0.5)

    def pointer(self, *places, pressed=False):
        """Move through shares of the map's width and height."""
        area, actions = self.find(".tm-map"), webdriver.ActionChains(self.driver)
        size = area.size
        for index, (x, y) in enumerate(places):
            actions.move_to_element_with_offset(area, (x - 0.5) * size["width"], (y - 0.5) * size["height"])
            if pressed and index == 0:
                actions.click_and_hold()
        (actions.release() if pressed else actions).perform()

    def lose_context(self):
        self.script(f"{CONTEXT}.getExtension('WEBGL_lose_context').loseContext()")

    def wait_context(self):
        until(lambda: not self.script(f"return {CONTEXT}.isContextLost()"), "a new WebGL context")
