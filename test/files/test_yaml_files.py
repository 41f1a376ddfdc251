import pytest

from vdsim_ros.core.errors import InputError
from vdsim_ros.files.yaml_files import format_yaml, parse_yaml


def test_numbers_are_numbers_and_words_are_words():
    parsed = parse_yaml("[200, 1e-3, 1.0e3, 010, no, on, 1:30, 2026-01-01, true]", "f")
    assert parsed == [200, 0.001, 1000.0, 10, "no", "on", "1:30", "2026-01-01", True]


def test_what_is_written_reads_back():
    data = {"a": ["1e3", "no", "010", 1e-7, 1e20, None, "", True], "no": {"y": "ü: #"}}
    assert parse_yaml(format_yaml(data), "f") == data


def test_anchors_and_merges_work():
    assert parse_yaml("a: &x {p: 1, q: 2}\nb: {<<: *x, q: 3}", "f")["b"] == {"p": 1, "q": 3}


BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{i}: &a{i} [{f'*a{i - 1}, ' * 9}]\n" for i in range(1, 12))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a: 1\nb: 2\na: 3", "line 3: the key 'a' is repeated from line 1"),
        ("a:\n\tb: 1", "not tabs"),
        ("[" * 5000, "nested deeper than 32"),
        ("a: &a [*a]", "nested deeper"),
        (BOMB, "more than 200000 values"),
        ("a: !!python/object/apply:os.getcwd []", "line 1"),
        ("a: 1\n---\nb: 2", "2 YAML documents"),
    ],
    ids=range(7),
)
def test_bad_yaml_is_refused_by_cause(text, words):
    with pytest.raises(InputError, match=words):
        parse_yaml(text, "f")
