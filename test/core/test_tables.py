import math

import pytest

from vdsim_ros.core.errors import InputError
from vdsim_ros.core.tables import as_text, parse_table, read_table

X, Y = [0.0, 1.5, 3.0], [0.25, -2.0, 4.0]
SAVED = {
    "clean": "x,y\n0,0.25\n1.5,-2\n3,4\n",
    "header in a comment": "# x_m,y_m\n0,0.25\n1.5,-2\n3,4",
    "comments around": "# made by me, on a Monday\nx,y\n# in metres, roughly\n0,0.25\n# bend\n1.5,-2\n\n3,4\n",
    "title row": "My track,\n\nx,y\n0,0.25\n1.5,-2\n3,4\n",
    "semicolons and decimal commas": "x;y\n0;0,25\n1,5;-2\n3;4\n",
    "excel's hint": "sep=;\nx;y;\n0;0,25;\n1,5;-2;\n3;4;\n;;\n",
    "quoted decimal commas": '"x","y"\n"0","0,25"\n"1,5","-2"\n"3","4"\n',
    "tabs": "x\ty\n0\t0.25\n1.5\t-2\n3\t4\n",
    "spaces": "x [m]   y [m]\n0    0.25\n  1.5 -2\n3 4\n",
    "other order and case": "Name,Y,X\na,0.25,0\nb,-2,1.5\nc,4,3\n",
    "units in brackets": "x (cm),y [mm]\n0,250\n150,-2000\n300,4000\n",
    "units in a row": "x,y\ncm,m\n0,0.25\n150,-2\n300,4\n",
    "units twice": "x_m,y\nm,-\n0,0.25\n1.5,-2\n3,4\n",
    "header repeated": "x,y\n0,0.25\nx,y\n1.5,\u22122\n3,4\n",
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")]
)
def test_a_table_as_people_save_it_reads_as_a_clean_one(tmp_path, text, encoding, newline):
    (tmp_path / "t.csv").write_bytes(text.replace("\n", newline).encode(encoding))
    table = read_table(tmp_path / "t.csv")
    assert table.column(["x"], "m") == pytest.approx(X)
    assert table.column(["y"], "m") == pytest.approx(Y)


def test_units_become_si():
    table = parse_table("steer_deg,speed (km/h),brake [%]\n90,36,50\n", "t")
    assert table.column(["steer"], "rad") == pytest.approx([math.pi / 2])
    assert table.column(["speed"], "m/s") == pytest.approx([10])
    assert table.column(["brake"], "1") == pytest.approx([0.5])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x,y\n0,1\n2,oops\n", "line 3, column 'y': must be a finite number, got 'oops'"),
        ("x,y\n0,oops\n2,1\n", "line 2, column 'y'"),
        ("x,y\n0,1\n2,nan\n", "line 3"),
        ("x,y\n0,1\n2\n", "line 3"),
        ("x,y\n0,1\n2,5,3,5\n", "decimal commas"),
        ("x,yy\n0,1\n", "did you mean 'yy'"),
        ("x,y,y\n0,1,2\n", "2 columns named 'y'"),
        ("x,y [deg]\n0,1\n", "got 'deg'"),
        ("", "no rows"),
        ("y,x\n#DIV/0!,0\n2,1\n", "line 2, column 'y'"),
        ("y,x\n1,0\n#N/A,0\n2,1\n", "line 3, column 'y'"),
        ('x,y\n0,0.5\n1,"1,200"\n', "no thousands separators"),
    ],
)
def test_damage_is_named_and_never_skipped(text, words):
    with pytest.raises(InputError, match=words) as error:
        parse_table(text, "track.csv").column(["y"], "m")
    assert str(error.value).startswith("track.csv")


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2**31)
    with pytest.raises(InputError, match="limit of 128 MiB"):
        read_table(tmp_path / "huge.csv")


def test_words_never_become_formulas():
    assert [as_text(cell) for cell in ("=1+1", "@x", "plain")] == ["'=1+1", "'@x", "plain"]
