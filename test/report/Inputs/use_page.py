"""Uses the pages as a reader would, and prints what it sees for FileCheck."""

import sys

from selenium.webdriver.common.by import By

import browser


def find(driver, selector):
    return driver.find_elements(By.CSS_SELECTOR, selector)


def show(driver, label, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((found) => found.innerText)"
    texts = driver.execute_script(script, selector)
    print(f"{label}:", " | ".join(" ".join(text.split()) for text in texts))


def sort_by(driver, name):
    driver.find_element(By.XPATH, f"//*[@id='region-table']//button[.='{name}']").click()
    show(driver, f"by {name}", "#region-table td:first-child")


def show_chart(driver, label, host, expression):
    script = f"const chart = Chart.getChart(document.querySelector('{host} canvas'));"
    print(f"{label}:", driver.execute_script(f"{script} return JSON.stringify({expression})"))


def use_full_page(driver):
    show(driver, "sections", "nav a")
    show(driver, "totals", ".tile")
    show(driver, "at first", "#region-table td:first-child")
    sort_by(driver, "Flop/B")
    sort_by(driver, "Flop/B")
    show(driver, "selected", "#detail")
    if driver.execute_script("return Boolean(window.Chart)"):
        show_chart(driver, "roofs", "#roofline", "chart.data.datasets.slice(1, 3).map(s => s.data)")
        show_chart(driver, "curves", "#detail", "chart.data.datasets.map(s => s.data[0].y)")
    find(driver, "#region-table tbody tr")[0].click()
    show(driver, "clicked", "#detail")
    for section in ["skipped", "traces", "sweeps", "benchmarks"]:
        show(driver, section, f"#{section} h3, #{section} tbody tr")
    print("injected:", len(find(driver, "img, #injected")), driver.title)


def main(full, *others):
    with browser.started() as driver:
        browser.load(driver, full)
        use_full_page(driver)
        browser.resize(driver, 380, 800)
        driver.refresh()
        print("narrow:", driver.execute_script("return document.body.scrollWidth <= innerWidth"))
        for page in others:
            browser.load(driver, page)
            show(driver, "other", ".tile:first-child, #region-table .toolbar .note")
        print("console:", browser.console_messages(driver))


main(*sys.argv[1:])
