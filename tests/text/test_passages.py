import pytest
from hypothesis import given
from hypothesis import strategies as st

from cmem.text.encoder import Encoders
from cmem.text.language import language_of, word_count
from cmem.text.passages import sentences


@pytest.mark.parametrize(
    "parts",
    [
        ["Dr. Patel said 3.5 mg is fine.", "Is it?", "I hope so"],
        ["我住在北京。", "你呢？", "好的"],
        ["See example.com/a?b=1 for more.", "Thanks!"],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(parts):
    text = " ".join(parts)
    assert [text[start:end] for start, end in sentences(text)] == parts


@given(st.lists(st.sampled_from(["word ", "字" * 70, "x" * 500, ", ", "。", ". ", "\n", " " * 200])).map("".join))
def test_long_text_is_split_and_nothing_is_cut_off(text):
    pieces = [text[start:end] for start, end in sentences(text)]
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(word_count(piece) <= 48 and len(piece) <= 400 for piece in pieces)


@pytest.mark.parametrize(
    ("text", "language"),
    [("把 deploy 脚本改一下", "zh"), ("What does 你好 mean in this long sentence?", "en"), ("café", "en")],
)
def test_mixed_text_has_the_language_of_most_of_it(text, language):
    assert language_of(text) == language


def test_a_vector_does_not_depend_on_what_is_encoded_beside_it():
    encoders = Encoders()
    encoder = encoders.load(encoders.model_for("I keep bees"))
    together = encoder.encode(["I keep bees", *(f"Something else, number {n}, entirely" for n in range(40))])
    assert (together[0] == encoder.encode(["I keep bees"])[0]).all()
