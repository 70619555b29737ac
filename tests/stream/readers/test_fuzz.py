import pytest

from benchmarks.readers_fuzz import fuzz


@pytest.mark.parametrize(
    ("kind", "runs"),
    [("text", 500), ("packed", 200), ("counts", 100), ("workbook", 24), ("parquet", 8)],
)
def test_damaged_files_give_storable_records_or_a_clear_error(tmp_path, kind, runs):
    outcomes, _ = fuzz(kind, runs, seed=1, folder=tmp_path)
    assert outcomes["read" if kind == "counts" else "Post"] and outcomes["UserError"]
