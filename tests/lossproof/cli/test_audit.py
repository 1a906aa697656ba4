import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from examples.make_deliveries import deliveries
from lossproof.cli import main
from numerics.auditing.losses import LOSSES

EXAMPLE = Path(__file__).parents[3] / "examples" / "deliveries.csv"
HOSTILE = "<script>alert(1)</script>$\\x$\x1b[2J"


def audit(*words):
    return main(["audit", *map(str, words)])


def write(path, *, rows=300, seed=0, shift=0.0, spread=lambda x: 1, name="x"):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal(rows) + shift
    table = np.column_stack([x, 2 * x + spread(x) * rng.standard_normal(rows), 2 * x])
    np.savetxt(path, table, delimiter=",", header=f"{name},y,model", comments="")
    return path


def test_the_example_file_is_what_its_script_writes():
    assert EXAMPLE.read_text() == deliveries()


def test_the_example_fails_the_gate_and_points_at_a_derivation(capsys):
    assert audit(EXAMPLE, "--target", "minutes", "--time", "day") == 1
    printed = capsys.readouterr().out
    assert "lossproof verify gamma_deviance" in printed
    assert "Assumptions 5 and 7 are violated." in printed
    assert "prove" not in printed.lower()


def test_every_loss_that_can_be_recommended_is_a_bundled_derivation():
    bundled = {path.stem for path in (EXAMPLE.parents[1] / "derivations").glob("*.py")}
    assert set(LOSSES) <= bundled


def test_json_and_a_test_set(tmp_path, capsys):
    options = [write(tmp_path / "a.csv"), "--target", "Y", "--prediction", "model", "--json"]
    assert audit(*options, "--test", write(tmp_path / "same.csv", seed=1)) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["ok"] and result["inputs"] == ["x"] and result["loss"] == "least_squares"
    assert result["noise_floor"][0] < result["mse"] < result["noise_floor"][1]
    assert audit(*options, "--test", write(tmp_path / "moved.csv", seed=1, shift=1)) == 1
    findings = json.loads(capsys.readouterr().out)["findings"]
    assert [each["number"] for each in findings if each["status"] == "violated"] == [9]


def test_nothing_to_check_is_status_2(tmp_path, capsys):
    data = write(tmp_path / "a.csv", rows=5)
    for words, message in [
        ([tmp_path / "absent.csv"], "no such file"),
        ([data], "too few rows"),
        ([data, "--html", data], "would overwrite"),
    ]:
        assert audit(*words, "--target", "y") == 2
        assert message in capsys.readouterr().err


@pytest.fixture
def hostile_page(tmp_path, capsys):
    data = write(tmp_path / "a.csv", spread=lambda x: 0.2 + abs(x), name=HOSTILE)
    assert audit(data, "--target", "y", "--ignore", "model", "--html", tmp_path / "a.html") == 1
    assert "\x1b" not in capsys.readouterr().out
    return tmp_path / "a.html"


def test_a_page_replaces_only_an_earlier_page(tmp_path, capsys):
    data, other = write(tmp_path / "a.csv"), tmp_path / "index.html"
    other.write_text("<!DOCTYPE html>mine")
    assert audit(data, "--target", "y", "--html", other) == 2
    assert other.read_text() == "<!DOCTYPE html>mine"
    for _ in range(2):
        assert audit(data, "--target", "y", "--html", tmp_path / "a.html") == 0
    assert 'class="callout good"' in (tmp_path / "a.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("rows", [5, 30])
def test_the_page_is_not_green_when_little_was_checked(rows, tmp_path, capsys):
    audit(write(tmp_path / "a.csv", rows=rows), "--target", "y", "--html", tmp_path / "a.html")
    html = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert 'class="callout unsure"' in html and 'class="answer">Cannot tell' in html


def test_rows_are_named_as_the_file_numbers_them(tmp_path, capsys):
    lines = write(tmp_path / "a.csv").read_text().splitlines()
    lines[3], lines[40] = ",1,1", "9999,0,0"
    (tmp_path / "a.csv").write_text("\n".join(lines))
    assert audit(tmp_path / "a.csv", "--target", "y", "--inputs", "x", "--json") == 1
    first = json.loads(capsys.readouterr().out)["findings"][0]
    assert first["rows"] == [40] and "row 40" in first["evidence"]


def test_groups(tmp_path, capsys):
    rng, ward = np.random.default_rng(0), np.arange(600) % 60
    x = rng.standard_normal(600)
    y = x + rng.standard_normal(60)[ward] + rng.standard_normal(600)
    rows = "".join(map("{},{},{}\n".format, ward, x, y))
    (tmp_path / "a.csv").write_text("ward,x,y\n" + rows)
    assert audit(tmp_path / "a.csv", "--target", "y", "--group", "ward", "--json") == 1
    result = json.loads(capsys.readouterr().out)
    assert result["inputs"] == ["x"] and "60 groups" in result["findings"][0]["evidence"]


def test_a_finding_links_to_its_plot_and_a_column_name_stays_text(hostile_page):
    html = hostile_page.read_text(encoding="utf-8")
    seven = html.partition('id="assumption-7"')[2].partition("</li>")[0]
    (link,) = re.findall(r'href="#(plot-\d+)"', seven)
    assert f'<figure id="{link}"><svg' in html
    assert "<script" not in html and "&lt;script&gt;" in html


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_fits_a_phone_and_asks_the_network_for_nothing(hostile_page):
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page, requests = browser.new_page(viewport={"width": 360, "height": 700}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(hostile_page.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.locator("#assumption-7 .badge").inner_text() == "violated"
        assert requests == [hostile_page.as_uri()]
