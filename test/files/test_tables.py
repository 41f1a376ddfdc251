import math

import pytest

from vdsim_ros.core.errors import InputError
from vdsim_ros.files.tables import Selection, as_text, parse_table, read_table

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
    "units with an unknown one": "x,y,battery,lap\ncm,m,V,\n0,0.25,12,1\n150,-2,12,1\n300,4,12,1\n",
    "units, then sensors": "x,y\ncm,m\ngps,obd\n0,0.25\n150,-2\n300,4\n",
    "units in a comment": "x,y\n# cm,m\n0,0.25\n150,-2\n300,4\n",
    "units above the names": "cm,m\nx,y\n0,0.25\n150,-2\n300,4\n",
    "a title that wraps": '"x\n[cm]",y\n0,0.25\n150,-2\n300,4\n',
    "a note of two lines": 'x,y,note\n0,0.25,"start\n7,7,line"\n1.5,-2,\n3,4,5" wide\n',
    "a stray quote in a comment": '# he said, "go\nx,y\n0,0.25\n1.5,-2\n3,4\n# and "stop"\n',
    "a label with a hash": "name,x,y\nstart,0,0.25\n#1 apex,1.5,-2\n# old,9,9\nend,3,4\n",
    "mostly text": "a,b,c,x,y,d,e,f\n"
    + "".join(f"p,q,r,{x},{y},s,t,u\n" for x, y in zip(X, Y, strict=True)),
    "thousands with a point": 'x [mm],y\n0,0.25\n"1,500.00",-2\n"3,000",4\n',
    "thousands with a comma": "x [mm];y\n0;0,25\n1.500,00;-2\n3.000;4\n",
    "thousands with spaces": "x [mm];y\n0;0,25\n1 500;-2\n3\xa0000,0;4\n",
    "three decimals after commas": "x;y\n0;0,250\n1,500;-2,000\n3,000;4,000\n",
    "decimal commas between tabs": "x [mm]\ty\n0,000\t0,250\n1500,000\t-2,000\n3000,000\t4,000\n",
    "notes that are mostly numbers": "x,y,note\n0,0.25,a\n1.5,-2,7\n3,4,8\n",
    "an index from pandas": ",x,y\n0,0,0.25\n1,1.5,-2\n2,3,4\n",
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
        ('x,y\n0,0\n1,"1,000"\n', "line 3, column 'y': in '1,000', the decimal mark is in doubt"),
        ("x;y\n0,5;500\n1,5;1.000\n", "in '1.000', the decimal mark is in doubt"),
        ("x;y\n0;0.5\n1;1,5\n", "decimal mark is in doubt"),
        ("x,y\nm,furlong\n0,1\n", "got 'furlong'"),
        ("x,y\nrod,furlong\n0,1\n", "got 'furlong'"),
        ("x,y_cm\nm,mm\n0,1\n", "two units, cm and mm"),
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


# The layouts follow public exports of each logger. In all, the car goes at 20 m/s and then 25 m/s.
LOGGERS = {
    "AiM": """"Format","AiM CSV File"
"Time","11:49 AM"
"Sample Rate","20"
"Beacon Markers","14.9","26.9","39.8","51.4"

"Time","GPS Speed","GPS Nsat","GPS Latitude","GPS Longitude","WT"
"s","km/h"," ","deg","deg","°C"

"0.000","72.0","9","48.5","-11.25","45.6"
"0.050","90.0","9","48.5","-11.25","45.6"
""",
    "AiM, with numbered channels": """"Format","AIM CSV File"

"Time","GPS_Speed","GPS_Latitude","GPS_Longitude"
"Time","GPS_Speed","GPS_Latitude","GPS_Longitude"
"sec","km/h","°","°"
"","1","2","3"

0.000,72,48.5,-11.25
0.050,90,48.5,-11.25
""",
    "MoTeC": """"Format","MoTeC CSV File",,,"Workbook",""
"Log Time","5:26:02 PM",,,"Start Time","0.000","s"
"Sample Rate","20.000","Hz",,"End Time","0.050","s"
"Duration","0.050","s",,"Start Distance","0","m"
"Beacon Markers","4.5 30.6 "


"Time","Ground Speed","Gear","GPS Latitude","GPS Longitude"
"s","km/h","","deg","deg"


"0.000","72.0","1","48.5","-11.25"
"0.050","90.0","1","48.5","-11.25"
""",
    "AiM with numbered channels": """"Format","AIM CSV File"
"Sample Rate","20"

"Time","Distance","GPS_Speed","GPS_Latitude","GPS_Longitude",
"Time","Distance","GPS_Speed","GPS_Latitude","GPS_Longitude",
"sec","km","km/h","deg","deg"
"","","1","2","3"

0.000,0.000,72.0,48.5,-11.25
0.050,0.001,90.0,48.5,-11.25
""",
    "RaceChrono": """This file is created using RaceChrono Pro v9.1.3 ( http://racechrono.com/ ).
Format,3
Created,31/12/2025,02:54
Note,

timestamp,fragment_id,lap_number,latitude,longitude,speed,rpm,speed
unix time,,,deg,deg,m/s,rpm,m/s
,,,100: gps,100: gps,100: gps,200: obd,200: obd
1767150797.40,0,,48.5,-11.25,20,,
1767150797.45,0,,48.5,-11.25,25,3000,7
""",
    "VBOX": """File created on 01/03/2016 @ 23:59

[header]
satellites
time
latitude
longitude
velocity kmh
YawRate

[channel units]
°/s

[column names]
sats time lat long velocity YawRate

[data]
014 235959.980 +2910.00000 +0675.00000 072.000 +1.0E+00
014 000000.030 +2910.00000 +0675.00000 090.000 +1.0E+00
""",
    "GPX": """<?xml version="1.0" encoding="UTF-8"?>
<gpx xmlns="http://www.topografix.com/GPX/1/1"><wpt lat="1" lon="1"/><trk><trkseg>
<trkpt lat="48.5" lon="-11.25"><time>2025-01-01T10:00:00Z</time><speed>20</speed></trkpt>
</trkseg><trkseg>
<trkpt lat="48.5" lon="-11.25"><time>2025-01-01T11:00:00.05+01:00</time><extensions><speed>25</speed></extensions></trkpt>
</trkseg></trk></gpx>""",
}


@pytest.mark.parametrize("text", LOGGERS.values(), ids=LOGGERS)
def test_a_loggers_export_reads_as_it_is(text):
    columns = Selection(parse_table(text, "log"), {})
    start, end = columns.read("time", "s")
    assert end - start == pytest.approx(0.05, abs=1e-6)
    assert columns.read("speed", "m/s") == pytest.approx([20, 25])
    assert columns.read("latitude", "deg") == pytest.approx([48.5, 48.5])
    assert columns.read("longitude", "deg") == pytest.approx([-11.25, -11.25])


def test_one_line_says_which_column_became_what_and_which_were_left():
    table = parse_table("t,v,Wheel,note\n0,1,36,a\n1,1,72,b\n", "log.csv")
    columns = Selection(table, {"speed": "3 [km/h]"})
    assert columns.read("speed", "m/s") == pytest.approx([10, 20])
    columns.read("time", "s")
    assert columns.describe() == (
        "log.csv: speed from 'Wheel' (km/h), time from 't' (s assumed); unused: 'v', 'note'"
    )


@pytest.mark.parametrize(
    ("comment", "meaning", "si_unit", "unit"),
    [("speeds are in km/h", "speed", "m/s", "km/h"), ("positions [mm]", "x", "m", "mm")],
)
def test_a_unit_that_is_only_mentioned_in_a_comment_must_be_placed(comment, meaning, si_unit, unit):
    table = parse_table(f"# {comment}\nx,speed\n36,36\n", "log.csv")
    with pytest.raises(InputError, match=f"names the unit {unit}, and {meaning} has none"):
        Selection(table, {}).read(meaning, si_unit)
    assert Selection(table, {meaning: f"{meaning} [{si_unit}]"}).read(meaning, si_unit) == [36]


def test_a_quantity_in_a_comment_names_no_unit():
    table = parse_table("# driven at 80 km/h, min lap\nt,speed\n1,22\n", "log.csv")
    assert [Selection(table, {}).read(*pair) for pair in (("speed", "m/s"), ("time", "s"))] == [
        22,
        1,
    ]


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
def test_a_commented_row_of_units_in_brackets_is_obeyed(separator):
    text = "% x y speed\n".replace(" ", separator).replace("%" + separator, "% ")
    text += "% [m] [m] [km/h]\n" + "0 0 27\n5 0 27\n".replace(" ", separator)
    assert Selection(parse_table(text, "t"), {}).read("speed", "m/s") == pytest.approx([7.5, 7.5])


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("0,1\n100,50\n110,50\n120,51\n", 100),
        ("0,1\n0.0,0.0\n1.0,0.0\n", 0),
        (",0,1\n0,7,50\n1,8,50\n", 7),
    ],
)
def test_the_numbers_that_pandas_writes_for_a_header_are_no_point(text, first):
    table = parse_table(text, "t")
    assert table.lines[0] == 2 and table.numbers(table.first_column, "m")[0] == first
    assert len(parse_table("0,1\n10,1\n20,2\n", "t")) == 3


def test_gaps_are_allowed_only_when_asked_for_and_words_never_are():
    table = parse_table("t,a,b\n0,,\n1,5,6\n2,NaN,oops\n3,7,8\n", "t")
    assert table.numbers(1, "m", gaps=True) == pytest.approx(
        [math.nan, 5, math.nan, 7], nan_ok=True
    )
    with pytest.raises(InputError, match="line 4"):
        table.numbers(2, "m", gaps=True)
