from benchmarks import faults
from benchmarks.faults_injected import KINDS


def test_one_fault_of_each_kind_changes_nothing_and_one_lost_post_would_show(kafka):
    report = faults.run(kafka, count=len(KINDS), seed=0)
    assert report.faults.keys() == KINDS.keys()
    assert report.alerts >= 2
    assert report.differences == []
    assert {"counts", "topics", "alerts"} <= {*report.control}
