"""A benchmark, not a test: times `pollyufc report` and its page at 10,000 and 100,000 regions.

Usage: /usr/bin/python3 test/report/Inputs/scale.py build/bin/pollyufc
"""

import os
import subprocess
import sys
import tempfile
import time

from selenium.webdriver.common.by import By

import browser
import many_regions


def seconds_of(action):
    start = time.monotonic()
    action()
    return time.monotonic() - start


def measure(driver, pollyufc, count, folder):
    many_regions.write(count, folder)
    page = os.path.join(folder, "page.html")
    command = [pollyufc, "report", folder, "-o", page]
    write = seconds_of(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))
    load = seconds_of(lambda: browser.load(driver, page))
    sort = seconds_of(driver.find_element(By.CSS_SELECTOR, "#region-table th button").click)
    assert driver.find_element(By.CSS_SELECTOR, ".tile b").text == f"{count:,}"
    assert not browser.console_messages(driver)
    print(f"{count:7,} regions: {os.path.getsize(page) / 1e6:.0f} MB, written in {write:.2f} s, "
          f"opens in {load:.2f} s, sorts in {sort:.2f} s")


with browser.started() as started:
    for regions in [10000, 100000]:
        with tempfile.TemporaryDirectory() as scratch:
            measure(started, sys.argv[1], regions, scratch)
