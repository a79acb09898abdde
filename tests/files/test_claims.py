from concurrent.futures import ThreadPoolExecutor

import pytest

from kitepilot.errors import InputError
from kitepilot.files.claims import claim, claim_numbered, unless_empty


def test_runs_at_once_never_get_the_same_name(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        names = list(pool.map(claim_numbered, [tmp_path / "new" / "a.png"] * 40))
    assert {name.name for name in names} == {"a.png", *(f"a-{number}.png" for number in range(2, 41))}


def test_a_name_is_taken_before_anything_is_written(tmp_path):
    claim(tmp_path / "a.csv", "")
    with pytest.raises(InputError, match=r"a\.csv exists.* Pick another"):
        claim(tmp_path / "a.csv", "Pick another.")


def test_a_run_that_fails_leaves_only_what_it_wrote(tmp_path):
    for name, text in (("empty", ""), ("begun", "words")):
        with pytest.raises(KeyboardInterrupt), unless_empty(claim(tmp_path / name, "")) as path:
            path.write_text(text)
            raise KeyboardInterrupt
    assert [path.name for path in tmp_path.iterdir()] == ["begun"]
