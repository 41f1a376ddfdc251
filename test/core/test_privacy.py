import pytest

from vdsim_ros.core.privacy import without_paths


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("no such file: 'HERE/gains.npy'", "no such file: 'gains.npy'"),
        ('File "HERE/gone/node.py", line 3', 'File "node.py", line 3'),
        ("HERE/a.log ends with: HERE/b.py.", "a.log ends with: b.py."),
        ("cannot write in HERE: it is full", "cannot write in ...: it is full"),
        ("pty:HERE/board: is gone", "pty:board: is gone"),
        ("rfc2217://me:word@localhost:7000: refused", "rfc2217://...: refused"),
        ("/ego/odom is silent at 3 m/s, and/or ego/bridge", None),
    ],
)
def test_text_loses_its_folders_and_addresses_and_keeps_its_topics(tmp_path, text, shown):
    folder = tmp_path / "my secret project"
    folder.mkdir()
    assert without_paths(text.replace("HERE", str(folder))) == (shown or text)
