"""The manual as a site, as `./dev docs` builds it."""

import re
import subprocess
from pathlib import Path

import pytest
from browser import evaluate_script

import dialgym.llm

BUILD_SCRIPT = Path(__file__).parents[2] / "scripts/site/build.sh"


@pytest.mark.heavy
def test_site_builds_strictly_and_is_complete_self_contained_and_searchable(tmp_path):
    """One test, since each pytest worker would repeat the build of a fixture."""
    site = tmp_path / "site"
    completed = subprocess.run([BUILD_SCRIPT, site], capture_output=True, text=True, timeout=900)
    assert completed.returncode == 0, completed.stderr

    documented_names = set(re.findall(r'id="dialgym\.([\w.]+)"', (site / "docs/api.html").read_text()))
    assert {*dialgym.__all__, *(f"llm.{name}" for name in dialgym.llm.__all__)} - documented_names == set()

    for page in site.rglob("*.html"):
        assert not re.findall(r"""<(?!a\b)\w+[^>]*\s(?:src|href)=["'](?:https?:)?//[^>]*""", page.read_text()), page
    for stylesheet in site.rglob("*.css"):
        assert not re.findall(r"""(?:url\(|@import )["']?(?:https?:)?//""", stylesheet.read_text()), stylesheet

    links = evaluate_script(
        site / "search.html",
        """
        Search.performSearch("Slurm sbatch");
        await pause();
        return all("ul.search li > a").map((link) => link.getAttribute("href"));
        """,
    )
    assert any(link.endswith("docs/leaderboard.html") for link in links)
