from emberwatch_models.topics import Document, Tracker
from emberwatch_models.topics.boilerplate import Boilerplate
from tests.rigs.stories import Writer

FOOTER = "Читайте наш городской канал"


def test_a_footer_makes_no_topic():
    posts = [Document(f"{post.text}\n\n{FOOTER}") for post in Writer().chatter(40)]
    assert Tracker().update(posts).topics == ()


def test_a_footer_is_learnt_across_slices_and_for_its_source_only():
    boilerplate, writer = Boilerplate(), Writer()
    for post in writer.chatter(4):
        boilerplate.strip([Document(f"{post.text}. {FOOTER}", source="city")])
    ours, theirs, alone = boilerplate.strip(
        [
            Document(f"Мост. {FOOTER}", source="city"),
            Document(f"Мост. {FOOTER}", source="village"),
            Document(FOOTER, source="city"),
        ]
    )
    assert ours == ("мост",)
    assert theirs == ("мост", *alone) == ("мост", "читать", "городской", "канал")


def test_a_much_quoted_headline_stays():
    posts = [Document(f"h0 h1 h2 h3 h4\nremark{n} x1", source="chat") for n in range(20)]
    assert all(post[0] == "h0" for post in Boilerplate().strip(posts))


def test_the_first_line_of_a_much_reposted_text_stays():
    assert set(Boilerplate().strip([Document("h0 h1\nb0 b1 b2 b3")] * 20)) == {
        ("h0", "h1", "b0", "b1", "b2", "b3")
    }


def test_a_footer_outlasts_a_flood_of_other_lines():
    boilerplate = Boilerplate()
    boilerplate.strip([Document(f"{post.text}\nf0 f1") for post in Writer().chatter(5)])
    boilerplate.strip([Document(f"title{n}\nb0 b1 b2") for n in range(10_000)])
    assert len(boilerplate.seen) <= 4000
    assert boilerplate.strip([Document("b0 b1 b2\nf0 f1")]) == [("b0", "b1", "b2")]
