"""A retrospective study of an archive: what was said about which groups, where and when.

result = study(["posts.jsonl"], Plan(model="artm", seed=1))
pandas.DataFrame(result.table("groups"))
result.write("report")
"""

from emberwatch_stream.study.plan import Files, Plan, Stored
from emberwatch_stream.study.result import Study
from emberwatch_stream.study.run import compare, study

__all__ = ["Files", "Plan", "Stored", "Study", "compare", "study"]
