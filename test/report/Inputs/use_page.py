"""Uses the pages that page.test has made, in the current folder, as a reader would."""

import json
import math
import unittest

from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import WebDriverWait

import browser

ROWS = "#region-table tbody tr"


def setUpModule():
    global driver
    driver = unittest.enterModuleContext(browser.started())


def load(page):
    driver.get("about:blank")
    browser.load(driver, f"{page}.html")


def find(selector):
    return driver.find_elements(By.CSS_SELECTOR, selector)


def texts(selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((found) => found.innerText)"
    return [" ".join(text.replace("−", "-").split())
            for text in driver.execute_script(script, selector)]


def text(selector):
    return " | ".join(texts(selector))


def names():
    return texts(f"{ROWS} .where > :first-child")


def of_chart(host, expression):
    return driver.execute_script(
        f"const chart = Chart.getChart(document.querySelector('{host} canvas'));"
        f"return {expression}")


def wait_for(condition):
    WebDriverWait(driver, 60, 0.02).until(lambda _: condition())


def pointer_at(actions, host, seconds, y):
    """Adds a move to a time on a chart of the timeline; `y` is an expression for the height."""
    x, y = of_chart(host, f"""(chart.canvas.scrollIntoView({{block: "center"}}),
        [chart.canvas.getBoundingClientRect().x + chart.scales.x.getPixelForValue({seconds}),
         chart.canvas.getBoundingClientRect().y + {y}])""")
    actions.w3c_actions.pointer_action.move_to_location(round(x), round(y))
    return actions


def press(*keys):
    ActionChains(driver).send_keys(*keys).perform()


def set_theme(name):
    driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                           {"features": [{"name": "prefers-color-scheme", "value": name}]})


class Page(unittest.TestCase):
    def tearDown(self):
        self.assertEqual(find("img, #injected"), [])
        self.assertEqual(browser.console_messages(driver), [])
        browser.resize(driver, 1360, 900)

    def assertShows(self, selector, *pieces):
        shown = text(selector)
        for piece in pieces:
            self.assertIn(piece, shown)

    def need_charts(self):
        if not driver.execute_script("return Boolean(window.Chart)"):
            self.skipTest("built without Chart.js")

    def test_totals_equal_those_of_run(self):
        with open("real-result.json") as file:
            result = json.load(file)
        load("real")
        shares, change = result["shares"], result["change"]
        self.assertEqual(text("#answer .verdict").replace("'", ""),
                         result["verdict"].replace("'", ""))
        figures = [float(figure.split()[0].rstrip("%")) for figure in texts("#answer b")]
        unit = 1e-3 if text("#answer b").split()[1] == "ms" else 1
        self.assertAlmostEqual(figures[0] * unit / result["measured"]["seconds"], 1, delta=0.006)
        parts = ["cap_in_force", "modelled", "learned", "waiting", "outside"]
        for name, figure in zip(parts, figures[1:2] + figures[4:], strict=True):
            self.assertAlmostEqual(figure, 100 * shares[name], delta=0.501)
        self.assertAlmostEqual(figures[2], change["time_percent"], delta=0.051)
        self.assertAlmostEqual(figures[3], change["energy_percent"], delta=0.051)
        self.assertEqual(texts("#answer .tile .badge"), ["measured"] + 3 * ["simulated"])
        self.assertEqual(names(), [region["function"] for region in result["regions"]])

    def test_the_run_leads_and_idle_regions_count_for_nothing(self):
        load("run")
        self.assertEqual(texts("nav a")[:2], ["Run", "Regions"])
        self.assertEqual(texts("#answer .tile"), [
            "10 s wall time measured", "54% under a cap (63% asked for) measured",
            "+2.0% time, against no cap predicted", "-10.0% energy, against no cap predicted"])
        self.assertShows("#answer .keys", "45% modelled 27% learned 9% waiting 19% outside")
        self.assertFalse(find("#totals")[0].is_displayed())
        self.assertShows("#region-table h3", "3 regions ran, and 2 did not")
        self.assertRegex(texts(ROWS)[3], "^triad solver.c:9 – did not run")

    def test_the_rest_is_ranked_and_the_timeline_is_whole(self):
        load("run")
        self.assertEqual(texts("#rest tbody tr")[0],
                         "walk solver.c:20 24% 2.4 s 1 it follows pointers use an array")
        self.assertShows("#rest", "kernel took 800 ms", "250,000 page faults took about 500 ms")
        find(ROWS)[1].click()
        self.assertShows("#detail", "The clock has confirmed", "No model fits it: it follows",
                         "1 GHz 2 s +1.5% ±0.4 in 6 comparisons")
        self.need_charts()
        self.assertEqual(of_chart(".phases", "[chart.scales.x.min, chart.scales.x.max]"), [0, 10])
        self.assertEqual(of_chart(".phases", "chart.data.datasets[0].data[0].x"), [1, 4])

    def test_tab_leaves_the_table_and_arrows_move_in_it(self):
        load("run")
        find(ROWS)[0].click()
        press(Keys.ARROW_DOWN, Keys.ARROW_DOWN)
        self.assertShows("#detail h3", "scale")
        self.assertEqual(driver.switch_to.active_element, find(ROWS)[2])
        press(Keys.TAB)
        self.assertIsNone(
            driver.execute_script("return document.activeElement.closest('#region-table')"))

    def test_a_zoom_between_changes_shows_the_cap(self):
        load("run")
        self.need_charts()
        drag = pointer_at(ActionChains(driver, 0), ".caps", 2, 60).click_and_hold()
        pointer_at(drag, ".caps", 3, 60).release().perform()
        start, end = of_chart(".phases", "[chart.scales.x.min, chart.scales.x.max]")
        self.assertEqual((round(start), round(end)), (2, 3))
        self.assertEqual(of_chart(".caps", "chart.data.datasets[0].data"),
                         [{"x": start, "y": 1000000}, {"x": end, "y": 1000000}])
        self.assertEqual(of_chart(".caps", "chart.scales.y.ticks.map((tick) => tick.label)"),
                         ["1 GHz", "2 GHz", "none"])
        find("#timeline button")[0].click()
        self.assertEqual(of_chart(".caps", "chart.scales.x.max"), 10)

    def test_an_execution_has_both_times_and_merged_calls_are_told_apart(self):
        load("run")
        self.need_charts()
        for seconds, lane, wanted in [
                (2, 0, "One call: 3 s measured, 2.5 s predicted"),
                (7, 2, "300 calls, drawn end to end: 1.5 s measured, 1.2 s predicted"),
                (7, 2, "Each: 5 ms measured, 4 ms predicted")]:
            height = f"chart.scales.y.getPixelForValue({lane})"
            pointer_at(ActionChains(driver, 0), ".phases", seconds, height).perform()
            wait_for(lambda: wanted in of_chart(".phases", "chart.tooltip.body?.[0]?.lines ?? []"))
        self.assertEqual(of_chart(".phases", """chart.getSortedVisibleDatasetMetas().map((meta) =>
            meta.data[0].options.backgroundColor instanceof CanvasPattern)"""),
                         [False, False, True])

    def test_an_address_opens_its_run_and_region(self):
        load("two")
        find("#runs tbody tr")[1].click()
        find(ROWS)[2].click()
        chosen, address = text("#detail"), driver.current_url
        driver.get("about:blank")
        driver.get(address)
        self.assertShows("#run-note", "second.json")
        self.assertEqual(text("#detail"), chosen)
        self.assertEqual(find(ROWS)[2].get_attribute("aria-current"), "true")
        top = driver.execute_script("return byId('detail').getBoundingClientRect().top")
        self.assertTrue(0 <= top < 700, top)
        driver.get("about:blank")
        driver.get(address.split("#")[0] + "#run=9&setting=x&region=%3Cimg%3E")
        self.assertShows("#run-note", "first.json")

    def test_run_time_sizes_get_the_figures_that_ran(self):
        load("run")
        self.assertEqual(
            texts(ROWS)[2],
            "scale scale.c:3 15% 1.5 s 1.2 s none 300 model – bandwidth 0.25 3 Gflop 12 GB")
        find(ROWS)[2].click()
        self.assertShows("#detail", "Work 10 Mflop", "DRAM traffic 40 MB", "count=4096", "Ridge 2")
        self.need_charts()
        self.assertEqual(of_chart("#roofline", "[chart.data.datasets[0].data[0].x, "
                                  "chart.data.datasets[0].data[0].y]"), [0.25, 2.5e9])

    def test_a_sweep_names_the_best_cap_and_the_chosen(self):
        load("run")
        self.assertShows(
            "#sweeps .verdict",
            "best cap for energy within a slowdown of 10% is 2 GHz (time +8.0%, energy -20.0%)",
            "PolyUFC chose 2.5 GHz (time +2.0%, energy -10.0%)")
        self.assertEqual(texts("#sweeps td:last-child"), ["", "chosen", "best", ""])

    def test_a_benchmark_has_whole_intervals_and_a_winner(self):
        load("wide")
        self.assertShows("#benchmarks .verdict", "The fastest is tiled, at 2.00× (0.30 to 9.00)",
                         "overlaps that of O3")
        self.assertShows("#benchmarks tbody tr", "gemm tiled fastest", "lu tiled wrong",
                         "+60.0% +25.0% +15.0% 0% instructions")
        self.need_charts()
        for host, axis in [("#benchmarks .plot", "x"), ("#benchmarks .plot.tall", "y")]:
            low, high = of_chart(host, f"[chart.scales.{axis}.min, chart.scales.{axis}.max]")
            self.assertTrue(low < math.log2(0.3) and high > math.log2(9), (low, high))

    def test_two_traces_are_two_runs(self):
        load("two")
        self.assertEqual([row.split()[:3] for row in texts("#runs tbody tr")],
                         [["first.json", "10", "s"], ["second.json", "12", "s"]])
        self.assertEqual(texts("#compared tbody tr")[0],
                         "product solver.c:2 3 s 1 GHz 2.5 s 1 GHz +20.0%")
        self.assertShows("#detail", "The mean of 1 call was 3 s")
        find("#runs tbody tr")[1].click()
        self.assertShows("#detail", "The mean of 1 call was 2.5 s")
        self.assertShows("#answer", "12 s wall time")

    def test_a_filter_finds_what_is_on_the_screen(self):
        load("run")
        field = find("#region-table input")[0]
        for wanted, rows in [("1 GHz", ["product", "walk"]), ("NONE", ["scale"]),
                             ("2.4 s", ["walk"]), ("walk solver.c:20", ["walk"]),
                             ("12 GB", ["scale"]), ("zebra", [])]:
            field.send_keys(Keys.CONTROL, "a", Keys.NULL, wanted)
            self.assertEqual(names(), rows, wanted)
        find("#sweeps input")[0].send_keys("-40.0%")
        self.assertEqual(texts("#sweeps td:first-child"), ["1 GHz"])

    def test_a_narrow_window_keeps_the_key_columns(self):
        for page, wanted in [("two", "Time"), ("long", "Δ energy"), ("wide", "Δ energy")]:
            load(page)
            browser.resize(driver, 800, 900)
            wait_for(lambda: driver.execute_script("""
                return [...document.querySelectorAll("canvas")].every((canvas) =>
                  Math.abs(canvas.clientWidth - canvas.parentNode.clientWidth) < 2)"""))
            self.assertEqual(driver.execute_script("""
                return [document.body, ...document.querySelectorAll(".scroll")]
                  .filter((box) => box.scrollWidth > box.clientWidth)
                  .map((box) => box.innerText)"""), [])
            self.assertLessEqual({"Time", "Cap", wanted},
                                 {" ".join(cell.text.split()) for cell in find("#region-table th")})
            browser.resize(driver, 380, 800)
            wait_for(lambda: driver.execute_script(
                "return document.body.scrollWidth <= innerWidth"))
            browser.resize(driver, 1360, 900)

    def test_charts_follow_the_theme(self):
        pictures = "return [...document.querySelectorAll('canvas')].map((one) => one.toDataURL())"
        set_theme("dark")
        self.addCleanup(set_theme, "light")
        load("run")
        self.need_charts()
        dark = driver.execute_script(pictures)
        set_theme("light")
        load("run")
        self.assertFalse(set(dark) & set(driver.execute_script(pictures)))
        set_theme("dark")
        wait_for(lambda: driver.execute_script(pictures) == dark)

    def test_no_cap_has_one_word_and_terms_are_explained(self):
        load("run")
        find(ROWS)[2].click()
        self.assertShows("#detail", "most of that time: none")
        self.assertNotRegex(text("table, #detail"), r"(?<![.\d])3 GHz")
        meanings = {word.get_attribute("textContent").lower(): word.get_attribute("title")
                    for word in find("#detail abbr, #sweeps abbr")}
        self.assertIn("energy times time", meanings["edp"])
        self.assertIn("equally busy", meanings["ridge"])

    def test_a_compile_report_alone(self):
        load("wide")
        self.assertShows("#no-run", "add a trace")
        self.assertEqual(text("#totals .tile b"), "3 | 1 | 1 | 1")
        self.assertEqual(names()[:2], ["triad", "product"])
        self.assertShows("#detail", "It runs without a cap. At 2 GHz the time would be +20.0%",
                         "past the limit of 5%")
        for first in ["product", "triad"]:
            driver.find_element(By.XPATH, "//*[@id='region-table']//button[.='Flop/B']").click()
            self.assertEqual(names()[0], first)
        find(ROWS)[1].click()
        self.assertShows("#detail", "A cap of 1 GHz is best for EDP: time +2.0%, energy -20.0%",
                         "The uncore goes no lower.", "n=1048576",
                         "4 c[i][j] += a[i][j] * a[j][i];")
        self.assertShows("#skipped tbody",
                         "walk solver.c:20 row-pointers rows are reached through <b")
        self.need_charts()
        # The cap halves the bandwidth, and so moves the ridge from 2 to 4 flops a byte.
        ridges = of_chart("#roofline", "chart.data.datasets.slice(1, 3).map((s) => s.data[1])")
        self.assertEqual(ridges, [{"x": 2, "y": 2e10}, {"x": 4, "y": 2e10}])
        lowest = of_chart("#detail", "chart.data.datasets.map((s) => s.data[0].y.toFixed(3))")
        self.assertEqual(lowest, ["1.020", "0.800", "0.816"])

    def test_version_1_opens_whole_and_says_what_it_lacks(self):
        load("stored")
        self.assertEqual(text("nav a"), "Run | Regions | Left out | Sweeps | Benchmarks | Words")
        self.assertShows("#traces", "earlier release", "does not tell of the time before",
                         "Only a trace from pollyufc run has the time in the kernel")
        self.assertRegex(texts(ROWS)[0], "^scale solver.c:10 – 172 ms 4.78 ms none 2 model")
        self.assertShows("#sweeps", "is none.", "PolyUFC chose none", "these are the defaults")
        self.assertShows("#benchmarks .verdict", "The fastest is fast, at 4.00×")
        self.assertNotRegex(text("main"), "undefined|NaN|null")

    def test_no_regions_and_many(self):
        load("plain")
        self.assertShows("#answer", "nothing to save", "100% outside")
        load("none")
        self.assertShows("#region-table", "0 regions ran")
        load("many")
        self.assertShows("#region-table .toolbar", "of 250")
        self.assertEqual(len(find(ROWS)), 10)


unittest.main()
