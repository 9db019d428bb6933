from tests.support import chat, run_cmem


def test_the_command_refuses_an_export_cut_in_the_middle_of_a_line(memory, tmp_path):
    memory.add(chat("I live in Leeds", "I keep bees"))
    memory.export(whole := tmp_path / "whole.jsonl")
    (cut := tmp_path / "cut.jsonl").write_bytes(whole.read_bytes().partition(b"keep bees")[0])
    assert "line" in run_cmem("import", cut, "--db", tmp_path / "other.duckdb", status=2).stderr
