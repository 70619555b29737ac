import json
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from dashboards import group, overview, pipeline, topics

FOLDER = Path(__file__).with_name("json")


def render() -> dict[str, str]:
    """Each dashboard's JSON, by file name."""
    boards = (overview.build(), group.build(), topics.build(), pipeline.build())
    return {f"{b.uid}.json": json.dumps(b, cls=JSONEncoder, indent=2) + "\n" for b in boards}


if __name__ == "__main__":
    for name, text in render().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
