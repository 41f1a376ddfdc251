import pytest

from vdsim_ros.core.errors import InputError
from vdsim_ros.files.text import read_text
from vdsim_ros.files.yaml_files import read_yaml

TEXTS = [
    "x,y\n0,0\n9,1\n",
    "t,steer [°]\n0,1\n2,5\n",
    "t;ay [m/s²];µ\n0;1,5;3\n1;2;3",
    "# Nürburgring \u2013 Süd, 5 €\nx,y\n0,1\n5,1\n",
    "vehicles: {ego: {}}  # “à”\n",
    "x,y\n" + "1.5,2.5\n" * 3000 + "# é\n",
]
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-32"]


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
def test_each_encoding_gives_the_same_text(tmp_path, encoding):
    others = ["# 경로 コース\nx,y\n0,\u22121\n5,1\n"] if encoding in UNICODE else []
    for text in [*TEXTS, *(text + "\n" for text in TEXTS), *others]:
        (tmp_path / "f").write_bytes(text.replace("\n", "\r\n").encode(encoding))
        assert read_text(tmp_path / "f", 2**20) == text


def test_an_empty_file_has_no_text(tmp_path):
    (tmp_path / "f").touch()
    assert read_text(tmp_path / "f", 99) == ""


def test_a_comment_in_another_code_page_does_not_keep_a_file_shut(tmp_path):
    (tmp_path / "f").write_bytes("# コース、\nx,y\n".encode("cp932"))
    assert read_text(tmp_path / "f", 99).endswith("\nx,y\n")


@pytest.mark.parametrize(
    "data",
    [bytes(64), b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\1\0\0", b"a: 1\0", "x,y".encode("utf-16-le")],
)
def test_a_binary_file_is_refused(tmp_path, data):
    (tmp_path / "f").write_bytes(data)
    with pytest.raises(InputError, match="not a text file"):
        read_text(tmp_path / "f", 99)


def test_a_setting_in_another_code_page_is_refused_with_the_remedy(tmp_path):
    (tmp_path / "f").write_bytes("a: 1\nname: 車線維持\n".encode("cp932"))
    with pytest.raises(InputError, match=r"line 2: .*save it as UTF-8"):
        read_yaml(tmp_path / "f")


def test_words_that_another_code_page_would_garble_are_shown_as_they_were_read(tmp_path, caplog):
    (tmp_path / "quiet").write_bytes("# 日本\n".encode("cp932") + "t,yaw [°/s²]\n".encode("cp1252"))
    read_text(tmp_path / "quiet", 99)
    assert not caplog.text
    (tmp_path / "f").write_bytes("a: 1\nname: 日本\n".encode("cp932"))
    read_yaml(tmp_path / "f")
    assert "line 2 is read in Windows-1252" in caplog.text and "save it as UTF-8" in caplog.text
