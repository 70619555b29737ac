import json
import random
import subprocess
import sys
from dataclasses import replace

from emberwatch_service.cli import run
from emberwatch_stream.store import schema
from tests.rigs.api import flare_up, holding
from tests.rigs.world import START, ScriptedClassifier, post


def test_a_correction_moves_every_count_and_can_be_withdrawn(api):
    flare_up(api.world)
    found = api.items("posts", group="tajiks")[0]
    path = f"posts/{found['id']}/corrections/tajiks"

    def counts():
        rows = [api.items("trends", group=group)[-1] for group in ("tajiks", "central-asians")]
        topic = api.read(f"topics/{found['topic']}")
        hostile = [row["hostile"] for row in (*rows, topic, topic["groups"][0])]
        return hostile, [row["conflict"] for row in (*rows, topic)]

    api.ok("PUT", path, {"attitude": "neutral"})
    [mention] = api.ok("PUT", path, {"conflict": True})["mentions"]
    assert (mention["attitude"], mention["corrected"]) == ("neutral", True)
    assert counts() == ([39] * 4, [1] * 3)
    assert api.ok("DELETE", path) == found
    assert counts() == ([40] * 4, [0] * 3)


def test_only_a_readable_post_and_a_group_that_it_names_can_be_corrected(local):
    local.world.store(post("татары"))
    said = {"attitude": "hostile"}
    assert local.put("posts/1/corrections/turkic-peoples", json=said).status_code == 404
    assert local.put("posts/1/corrections/tatars", json={}).status_code == 422
    local.ok("DELETE", "posts/1")
    assert local.put("posts/1/corrections/tatars", json=said).status_code == 409


def test_the_review_queue_empties_as_moderators_decide(api):
    api.world.store(*(post(f"татары и армяне [violent] {n}") for n in range(2)), post("татары"))
    assert len(api.items("reviews", limit=1)) == 4
    api.ok("PUT", "reviews/1/tatars", {"decision": "confirmed"})
    api.ok("PUT", "reviews/1/armenians", {"decision": "dismissed"})
    api.ok("PUT", "posts/2/corrections/armenians", {"attitude": "neutral"})
    api.ok("PUT", "posts/3/corrections/tatars", {"violence": True})

    def listed(**query):
        return [(row["post"]["id"], row["group"]) for row in api.items("reviews", **query)]

    assert listed() == [(2, "tatars")]
    assert listed(decision="confirmed") == [(3, "tatars"), (1, "tatars")]
    assert listed(decision="dismissed") == [(2, "armenians"), (1, "armenians")]
    assert api.items("trends", group="armenians")[0]["violence"] == 0


def test_corrections_export_as_training_data_less_erased_texts(local, capsys):
    local.world.store(post("татары и армяне"), post("грузины и армяне"))
    local.ok("PUT", "posts/1/corrections/tatars", {"attitude": "hostile", "conflict": True})
    local.ok("PUT", "posts/2/corrections/armenians", {"attitude": "positive"})
    local.ok("DELETE", "posts/2")
    assert run(["corrections", "--db", local.world.database.name]) == 0
    assert json.loads(capsys.readouterr().out) == {
        "text": "татары и армяне",
        "lang": "ru",
        "conflict": True,
        "groups": [{"group": "tatars", "attitude": "hostile"}],
    }


def test_a_slur_that_moderators_keep_correcting_is_learned_for_this_classifier(local, monkeypatch):
    # A trained model is never as certain as the scripted one.
    certain = ScriptedClassifier._one
    doubtful = {"hostile": 0.2, "neutral": 0.7, "positive": 0.1}
    monkeypatch.setattr(ScriptedClassifier, "_one", lambda *a: replace(certain(*a), **doubtful))
    chance = random.Random(0)
    words = ["".join(chance.choices("бвгдклмнрстаоу", k=5)) for _ in range(200)]
    texts = [f"татары {'шмыги ' * (n < 40)}{' '.join(chance.sample(words, 6))}" for n in range(400)]
    local.world.store(*map(post, texts))
    for number in range(1, 41):
        local.world.now += 5
        local.ok("PUT", f"posts/{number}/corrections/tatars", {"attitude": "hostile"})
        if thread := local.app.state.learner.thread:
            thread.join()

    def attitude(text):
        return local.ok("POST", "score", {"text": text})["mentions"][0]["attitude"]

    [adjuster] = local.items("adjusters")
    assert adjuster["in_use"]
    assert adjuster["trial"]["errors_after"] < adjuster["trial"]["errors_before"]
    assert local.read("adjusters")["last_trial"]["tested_on"] >= 10
    assert (attitude("армяне шмыги"), attitude("армяне пришли")) == ("hostile", "neutral")
    local.world.store(post("грузины шмыги", START + 1))
    newest = local.items("posts", group="georgians")[0]
    assert (newest["mentions"][0]["attitude"], newest["judged_by"][-2:]) == ("hostile", "/1")
    for row in local.items("posts", q="шмыги"):
        local.ok("DELETE", f"posts/{row['id']}")
    assert holding(local.world.database, "шмыг") == set()

    with monkeypatch.context() as patch:
        patch.setattr(ScriptedClassifier, "version", "retrained")
        assert attitude("армяне шмыги") == "neutral"
    assert not local.ok("DELETE", "adjusters/1")["items"][0]["in_use"]
    assert attitude("армяне шмыги") == "neutral"
    assert local.world.rows(schema.adjusters, "state") == [(b"",)]


def test_scoring_does_not_import_river():
    check = "import sys, emberwatch_stream.verdicts; sys.exit('river' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
